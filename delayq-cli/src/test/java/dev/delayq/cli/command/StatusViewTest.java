package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.DelayedCount;
import dev.delayq.inspect.broker.HeldCount;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.QueueCounts;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class StatusViewTest {
  @Test
  void barsAreInProportionAndNeverVanish() {
    QueueCounts stats =
        new QueueCounts(
            new TreeMap<>(Map.of("a", 4_000L, "bb", 2_000L, "c", 1L, "d", 0L)), 0L, 0L, 1L, false);
    assertThat(new StatusView("orders", stats, PauseState.NONE, 0L, true, Instant.EPOCH).lines("#"))
        .endsWith(
            "  a   4,000  " + "#".repeat(40),
            "  bb  2,000  " + "#".repeat(20),
            "  c       1  #",
            "  (1 empty wait queue)");
  }

  @Test
  void aWaitQueueThatIsDownMakesTheTotalUnknown() {
    Map<String, JsonNode> listed =
        Map.of(
            "orders.wait.1s", Json.object().put("state", "running"),
            "orders.wait.1h", Json.object().put("state", "minority"));
    QueueCounts counts =
        QueueCounts.of("orders", null, null, listed, queue -> new QueueCounts.Depth(5L, 0L));
    StatusView view = new StatusView("orders", counts, PauseState.NONE, null, false, Instant.EPOCH);

    assertThat(view.lines("#"))
        .containsSubsequence(
            "  waiting      unknown",
            "  orders.wait.1s        5  " + "#".repeat(40),
            "  orders.wait.1h  unknown");
    assertThat(view.json().findValues("waiting"))
        .map(JsonNode::toString)
        .containsExactly("null", "5", "null");
  }

  @Test
  void nativelyDelayedMessagesAreWaiting() {
    QueueCounts counts = new QueueCounts(Map.of("a", 1L), 0L, 0L, 1L, false);
    StatusView known = view(counts.with(new DelayedCount(true, 4L, "")));
    assertThat(known.lines("#"))
        .contains("  waiting            5", "  (native delay)  4  " + "#".repeat(40));
    assertThat(known.json().required("nativelyDelayed").asLong()).isEqualTo(4);

    StatusView unknown = view(counts.with(new DelayedCount(true, null, "Why.")));
    assertThat(unknown.lines("#"))
        .containsSubsequence("  waiting      unknown", "  (native delay)  unknown", "Why.");
    assertThat(unknown.json().findValues("waiting"))
        .map(JsonNode::toString)
        .containsExactly("null", "1");
    assertThat(view(counts).json().has("nativelyDelayed")).isFalse();
  }

  @Test
  void heldMessagesAreNamedEvenIfTheirTotalIsUnknown() {
    Map<String, JsonNode> statistics =
        Map.of(
            "orders.wait.1s", Json.object().put("type", "quorum"),
            "orders.groups/0/orders", Json.object().put("messages_dlx", 1),
            "shop/shared.wait.1h", Json.object().put("messages_dlx", 7),
            "other.wait.1h", Json.object().put("messages_dlx", 9));
    HeldCount held = HeldCount.of("orders", null, List.of("shop"), Set.of(), statistics);
    StatusView view = view(new QueueCounts(Map.of(), 0L, 0L, 1L, false).with(held));

    assertThat(view.json().required("held").isNull()).isTrue();
    assertThat(view.json().required("heldIn").findValuesAsText("queue"))
        .containsExactly("shop/shared.wait.1h", "orders.groups/0/orders");
    assertThat(String.join("\n", view.lines("#")))
        .contains("unknown  (orders.wait.1s is down or has no statistics", "8 held messages");
  }

  @Test
  void aWaitQueueWithHeldMessagesIsNotCalledEmpty() {
    QueueCounts counts =
        new QueueCounts(Map.of("a", 0L, "b", 0L), 0L, 0L, 1L, false)
            .with(new HeldCount(Map.of("a", 3L), "", false));

    assertThat(view(counts).lines("#"))
        .containsSubsequence("  (1 empty wait queue)", "  a  3  " + "#".repeat(40));
  }

  @Test
  void marksEveryCountOfPacksButZero() {
    QueueCounts counts =
        new QueueCounts(Map.of("a", 12L), 1L, 0L, 2L, true)
            .with(new HeldCount(Map.of("a", 3L), "", true));

    assertThat(view(counts).lines("#"))
        .contains(
            "  waiting           12 packs",
            "  held               3 packs",
            "  ready              1 pack",
            "  parked             0",
            "  consumers          2",
            "  a  12 packs  " + "#".repeat(40))
        .anyMatch(line -> line.startsWith("orders also has 3 held packs,"))
        .endsWith("A pack is one or more messages, which the broker counts as one.");
  }

  private static StatusView view(QueueCounts counts) {
    return new StatusView("orders", counts, PauseState.NONE, 0L, true, Instant.EPOCH);
  }

  @Test
  void anUnknownCountIsNotZero() {
    StatusView view =
        new StatusView(
            "orders",
            new QueueCounts(Map.of(), 0L, 0L, 1L, false),
            PauseState.NONE,
            null,
            true,
            Instant.EPOCH);
    assertThat(view.lines("#"))
        .anyMatch(line -> line.matches("  unacked      unknown .*--management-uri.*"));
    assertThat(view.json().required("unacked").isNull()).isTrue();
  }
}
