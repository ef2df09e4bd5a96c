package dev.delayq.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class ErrorGroupsTest {
  private final ErrorGroups groups = new ErrorGroups();

  @Test
  void theKeyOfAnErrorNamesItsGroup() {
    groups.add("a", "HTTP 503 for order-7\n\tat A.a", Instant.EPOCH);

    assertThat(groups.largest(1).get(0).key())
        .isEqualTo(ErrorGroups.keyOf("HTTP 502 for order-8"))
        .isNotEqualTo(ErrorGroups.keyOf("HTTP 503 for refund"));
  }

  @Test
  void theRootCauseCountsAndTheFramesDoNot() {
    groups.add("a", "Failed\n\tat A.a\nCaused by: Wrapper\nCaused by: Timeout", Instant.EPOCH);
    groups.add("b", "Failed\n\tat B.b\nCaused by: Timeout\n\tat C.c", Instant.EPOCH);
    groups.add("c", "Failed\n\tat A.a\nCaused by: Refused", Instant.EPOCH);
    groups.add("d", "", Instant.EPOCH);

    assertThat(groups.largest(20))
        .extracting(ErrorGroups.Group::error)
        .containsExactly("Failed\nCaused by: Timeout", "Failed\nCaused by: Refused", "");
  }

  @Test
  void aFullTableTakesNoNewGroupButGoesOnCounting() {
    for (int i = 0; i <= ErrorGroups.MAX_GROUPS; i++) {
      groups.add("id", Character.toString(0x4e00 + i), Instant.EPOCH);
    }
    groups.add("id", Character.toString(0x4e00), Instant.EPOCH);

    assertThat(groups.largest(Integer.MAX_VALUE)).hasSize(ErrorGroups.MAX_GROUPS);
    assertThat(groups.largest(1).get(0).count()).isEqualTo(2);
    assertThat(groups.matched()).isEqualTo(ErrorGroups.MAX_GROUPS + 2);
  }
}
