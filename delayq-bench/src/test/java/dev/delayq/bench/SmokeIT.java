package dev.delayq.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.bench.report.Results;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Tag("slow")
class SmokeIT {
  @Test
  void everyMessageOfEveryRabbitPeerArrivesAndNoneEarly(@TempDir Path out) throws Exception {
    Main main =
        CommandLine.populateCommand(
            new Main(),
            "--rounds=1",
            "--scale=0.002",
            "--out=" + out,
            "--only=confirms,round,keyed,lateness,steady,mixed",
            "--peers=delayq,delayq-keyed,delayq-packed,plain,binary");

    Results results;
    try (LocalNode node = TestBrokers.privateNode().start()) {
      results = main.run(node.uri());
      assertThat(out.resolve("results.md"))
          .content(UTF_8)
          .contains("| RabbitMQ | " + node.version())
          .doesNotContain("failed");
    }

    assertThat(results.hasFailures()).isFalse();
    assertThat(results.of(Metric.CONFIRMS)).containsOnlyKeys(Peer.DELAYQ, Peer.PLAIN);
    assertThat(results.of(Metric.KEYED))
        .containsOnlyKeys(Peer.DELAYQ, Peer.DELAYQ_KEYED, Peer.DELAYQ_PACKED);
    assertThat(results.of(Metric.STEADY_P99)).containsOnlyKeys(Peer.DELAYQ_PACKED);
    assertThat(results.of(Metric.MIXED_MAX)).containsOnlyKeys(Peer.DELAYQ_PACKED);
    assertThat(results.of(Metric.ROUND))
        .containsOnlyKeys(Peer.DELAYQ, Peer.DELAYQ_PACKED, Peer.PLAIN, Peer.BINARY);
    for (Metric metric : Metric.values()) {
      results
          .of(metric)
          .forEach(
              (peer, series) -> {
                assertThat(series.median()).as("%s of %s", metric, peer).isPositive();
                assertThat(series.early()).as("early in %s of %s", metric, peer).isZero();
              });
    }
    assertThat(results.lateness().values())
        .extracting(Histogram::getTotalCount)
        .containsExactly(10L, 10L, 10L);
    assertThat(out.resolve("lateness.svg"))
        .content(UTF_8)
        .contains(">delayq<", ">plain<", ">binary<");
  }

  @Test
  void everyRowOfAnOutboxIsHandledAndNoneEarly(@TempDir Path out) throws Exception {
    Main main =
        CommandLine.populateCommand(
            new Main(),
            "--rounds=1",
            "--scale=0.001",
            "--out=" + out,
            "--only=commits",
            "--peers=delayq-packed-outbox,db-scheduler");

    Results results;
    try (LocalNode node = TestBrokers.privateNode().start()) {
      results = main.run(node.uri());
    }

    assertThat(out.resolve("results.md"))
        .content(UTF_8)
        .contains("| delayq-packed-outbox | db-scheduler |")
        .doesNotContain("failed");
    assertThat(results.of(Metric.COMMITS).values())
        .hasSize(2)
        .allMatch(series -> series.early() == 0);
  }

  @Test
  void manyKindsShareAClientAndNoTroubleLosesAMessage(@TempDir Path out) throws Exception {
    Main main =
        CommandLine.populateCommand(
            new Main(), "--rounds=1", "--scale=0.01", "--out=" + out, "--only=kinds");

    Results results;
    try (LocalNode node = TestBrokers.privateNode().start()) {
      results = main.run(node.uri());
    }

    assertThat(out.resolve("results.md")).content(UTF_8).doesNotContain("failed");
    for (Metric metric : EnumSet.range(Metric.KINDS_CONNECTIONS, Metric.FLOOD_P99)) {
      assertThat(results.of(metric).values())
          .as("%s", metric)
          .singleElement()
          .matches(series -> series.median() > 0 && series.early() == 0);
    }
    assertThat(List.of(Metric.KINDS_CONNECTIONS, Metric.MANY_KINDS_CONNECTIONS))
        .allMatch(metric -> results.of(metric).get(Peer.DELAYQ_KEYED).median() == 3);
    assertThat(results.of(Metric.DELETED_ARRIVED).get(Peer.DELAYQ).median()).isEqualTo(10);
  }

  @Test
  void theHistoryHasEveryEventAndEveryPageOfTheConsoleIsWhole(@TempDir Path out) throws Exception {
    Main main =
        CommandLine.populateCommand(
            new Main(),
            "--rounds=1",
            "--scale=0.002",
            "--out=" + out,
            "--only=history,console",
            "--peers=delayq-keyed,delayq-keyed-history");
    Results results;
    try (LocalNode node = TestBrokers.privateNode().start()) {
      results = main.run(node.uri());
    }

    assertThat(out.resolve("results.md")).content(UTF_8).doesNotContain("failed");
    Peer peer = Peer.DELAYQ_KEYED_HISTORY;
    assertThat(results.of(Metric.HISTORY_RATIO).get(peer).median()).isPositive();
    assertThat(results.of(Metric.HISTORY_HELD).get(peer).median()).isEqualTo(100);
    assertThat(results.of(Metric.HISTORY_GAPS).get(peer).median()).isZero();
    assertThat(EnumSet.range(Metric.OVERVIEW_FIRST, Metric.CONSOLE_SLOWEST))
        .allMatch(metric -> results.of(metric).get(peer).median() > 0);
  }

  @Test
  void everyFindGivesTheRightAnswer(@TempDir Path out) throws Exception {
    Main main =
        CommandLine.populateCommand(
            new Main(), "--rounds=2", "--scale=0.05", "--out=" + out, "--only=find");

    Results results;
    try (LocalNode node = TestBrokers.privateNode().start()) {
      results = main.run(node.uri());
    }

    assertThat(results.hasFailures()).isFalse();
    assertThat(List.of(Metric.FIND_FIRST, Metric.FIND_P50, Metric.FIND_P99, Metric.FIND_HEAP))
        .allMatch(metric -> results.rounds(metric, Peer.DELAYQ_KEYED) == 2);
  }
}
