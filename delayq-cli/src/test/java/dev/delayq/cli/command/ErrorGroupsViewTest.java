package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.inspect.ErrorGroups;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ErrorGroupsViewTest {
  private final ErrorGroups groups = new ErrorGroups();

  @Test
  void starsOnlyTheWordsThatDiffer() {
    groups.add("a", "other", Instant.EPOCH);
    groups.add("b", "HTTP 503 for order-7", Instant.ofEpochSecond(2));
    groups.add("c", "HTTP 503 for 0b9e-face", Instant.ofEpochSecond(1));
    groups.add("d", "HTTP 503 for order-7", Instant.ofEpochSecond(3));

    assertThat(new ErrorGroupsView(groups, 1).lines())
        .containsExactly(
            "3 messages, such as b",
            "  parked  1970-01-01T00:00:01Z to 1970-01-01T00:00:03Z",
            "  error   HTTP 503 for *",
            "",
            "3 parked messages in 1 group, and 1 not shown.");
  }
}
