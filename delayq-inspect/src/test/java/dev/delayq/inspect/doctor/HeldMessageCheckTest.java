package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeldMessageCheckTest {
  @Test
  void trafficIsNotAFinding() {
    assertThat(severities(0, 5, 9)).isEmpty();
    assertThat(severities(20, 31, 12, 32)).isEmpty();
  }

  @Test
  void aCountThatStandsStillOrPilesUpIsAnError() {
    assertThat(severities(3, 3, 3)).containsExactly(Finding.Severity.ERROR);
    assertThat(severities(3, 30, 300)).containsExactly(Finding.Severity.ERROR);
  }

  @Test
  void aSmallCountThatGrowsIsAWarning() {
    assertThat(severities(3, 4, 5)).containsExactly(Finding.Severity.WARNING);
  }

  private static List<Finding.Severity> severities(long first, long... later) {
    HeldMessageCheck held = new HeldMessageCheck();
    held.watch("queue", first);
    Arrays.stream(later).forEach(count -> held.observe(queue -> count));
    Findings findings = new Findings();
    held.report(queue -> Map.of(), queue -> false, findings);
    return findings.sorted().stream().map(Finding::severity).toList();
  }
}
