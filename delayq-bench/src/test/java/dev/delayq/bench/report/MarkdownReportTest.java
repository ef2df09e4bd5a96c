package dev.delayq.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MarkdownReportTest {
  private final Results results = new Results();

  @Test
  void givesMediansAndRanges() {
    add(Metric.ROUND, Peer.DELAYQ, 9_000, 6_000, 5_000);
    add(Metric.ROUND, Peer.PLAIN, 7_000, 8_000);
    add(Metric.ROUND, Peer.BINARY, 2_000);

    assertThat(render())
        .contains("| delayq | 6,000 | 5,000 to 9,000 | 3 | 0 | 0 |")
        .contains("| plain | 7,500 | 7,000 to 8,000 | 2 |")
        .contains(Peer.BINARY.settings(), "| RabbitMQ | 4.2 |")
        .doesNotContain("Run at scale");
  }

  @Test
  void aFailedRoundVoidsTheFigure() {
    add(Metric.LATENESS_P50, Peer.DELAYQ, 7.77);
    add(Metric.LATENESS_P99, Peer.DELAYQ, 77.7);
    add(Metric.LATENESS_P99, Peer.BINARY, 990);
    results.fail(Metric.LATENESS_P99, Peer.DELAYQ, "3 lost |\nbadly");

    assertThat(render()).contains("**failed**: 3 lost \\| badly").doesNotContain("7.77", "77.7");
    assertThat(results.hasFailures()).isTrue();
  }

  @Test
  void givesARatioOnlyWhereBothPeersHaveAFigure() {
    add(Metric.DAY, Peer.DELAYQ_PACKED, 30_000, 18_000, 21_000);
    add(Metric.DAY, Peer.REDISSON, 12_000);
    add(Metric.DAY, Peer.DB_SCHEDULER, 7_000);
    results.fail(Metric.DAY, Peer.DB_SCHEDULER, "3 lost");

    assertThat(render()).contains("| delayq-packed | redisson | 1.75 × |").containsOnlyOnce(" × |");
  }

  @Test
  void countsEarlyMessages() {
    results.add(Metric.LATENESS_P99, Peer.DELAYQ, new Sample(1, 2, 0));

    assertThat(render()).contains("| delayq | 1 |  | 1 | 2 | 0 |");
  }

  @Test
  void aSmokeRunSaysSo() {
    assertThat(MarkdownReport.render(results, Map.of(), 0.01)).contains("Run at scale 0.01");
  }

  private void add(Metric metric, Peer peer, double... values) {
    Arrays.stream(values).forEach(value -> results.add(metric, peer, Sample.of(value)));
  }

  private String render() {
    return MarkdownReport.render(results, Map.of("RabbitMQ", "4.2"), 1);
  }
}
