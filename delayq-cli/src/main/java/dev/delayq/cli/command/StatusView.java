package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.broker.HeldCount;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.QueueCounts;
import dev.delayq.inspect.broker.SharedCounts;
import dev.delayq.inspect.support.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A delay queue's counts, as text and as JSON.
 *
 * @param unacked the messages that are with consumers, or null if that is unknown
 * @param hasTargetQueue false for a target exchange, whose queues and consumers are unknown
 */
record StatusView(
    String name,
    QueueCounts counts,
    PauseState pauses,
    @Nullable Long unacked,
    boolean hasTargetQueue,
    Instant at) {
  private static final int LONGEST_BAR = 40;

  ObjectNode json() {
    ObjectNode json =
        Json.object().put("name", name).put("at", at.toString()).put("waiting", counts.waiting());
    if (counts.delayed().applies()) {
      json.put("nativelyDelayed", counts.delayed().messages());
    }
    json.put("ready", hasTargetQueue ? counts.ready() : null);
    json.put("unacked", unacked);
    json.put("parked", counts.parked());
    json.put("consumers", hasTargetQueue ? counts.consumers() : null);
    putPacks(json, counts.packs());
    putHeld(json, counts.held());
    putPauses(json, pauses);
    putWaitQueues(json, counts.waitingByQueue());
    putClients(json, counts.shared());
    return json;
  }

  /** Adds nothing where the counts are of messages. */
  static ObjectNode putPacks(ObjectNode json, boolean packs) {
    return packs ? json.put("countsPacks", true) : json;
  }

  /** Ends with an explanation if any count may have had the mark. */
  static void explainPacks(List<String> lines, boolean packs, List<SharedCounts> shared) {
    if (packs || shared.stream().anyMatch(SharedCounts::packs)) {
      lines.addAll(List.of("", Text.WHAT_A_PACK_IS));
    }
  }

  static void putHeld(ObjectNode json, HeldCount held) {
    ArrayNode queues = json.put("held", held.messages()).putArray("heldIn");
    held.byQueue()
        .forEach((queue, count) -> queues.addObject().put("queue", queue).put("held", count));
  }

  static void putPauses(ObjectNode json, PauseState pauses) {
    List<String> jobs = pauses.jobs();
    json.put("paused", pauses.paused()).set("pausedJobs", jobs == null ? null : Json.of(jobs));
  }

  /** Empty if none is known to be held. */
  static Optional<String> heldLine(String name, HeldCount held) {
    return held.atLeast() == 0
        ? Optional.empty()
        : Optional.of(
            "%s also has %s, expired and not yet taken by the next queue. If that lasts, see 'delayq doctor %s'."
                .formatted(name, Text.messages(held.atLeast(), "held", held.packs()), name));
  }

  static void putClients(ObjectNode json, List<SharedCounts> shared) {
    ArrayNode clients = json.putArray("clients");
    for (SharedCounts each : shared) {
      ObjectNode client = clients.addObject().put("name", each.client());
      putWaitQueues(
          client.put("waiting", each.waiting()).put("strays", each.strays()),
          each.waitingByQueue());
      putPacks(client, each.packs());
    }
  }

  static String summary(SharedCounts shared) {
    return "Client %s, all its queues together: waiting %s, strays %s"
        .formatted(
            shared.client(),
            Text.amount(shared.waiting(), shared.packs()),
            Text.amount(shared.strays(), shared.packs()));
  }

  private static void putWaitQueues(ObjectNode json, Map<String, @Nullable Long> counts) {
    ArrayNode queues = json.putArray("waitQueues");
    counts.forEach((queue, count) -> queues.addObject().put("queue", queue).put("waiting", count));
  }

  List<String> lines(String block) {
    List<String> lines = new ArrayList<>(List.of(name + " at " + at, ""));
    List<PauseState.Paused> paused = pauses.pauses(name);
    paused.forEach(pause -> lines.add(pause.line()));
    if (pauses.paused() == null) {
      lines.add("Whether it is paused is unknown, because its pause marker could not be read.");
    }
    if (pauses.paused() == null || !paused.isEmpty()) {
      lines.add("");
    }
    boolean packs = counts.packs();
    lines.add(
        total("waiting", counts.waiting(), packs)
            + (counts.sharedWith().isEmpty() ? "" : "  (it shares wait queues)"));
    HeldCount held = counts.held();
    lines.add(
        total("held", held.messages(), held.packs())
            + (held.messages() == null
                ? "  (" + held.whyUnknown() + "; a backlog between queues is in no other count)"
                : ""));
    if (hasTargetQueue) {
      lines.add(total("ready", counts.ready(), packs));
      lines.add(
          total("unacked", unacked, packs)
              + (unacked == null ? "  (needs the management API; see --management-uri)" : ""));
    }
    lines.add(total("parked", counts.parked(), packs));
    if (hasTargetQueue) {
      lines.add(total("consumers", counts.consumers(), false));
    }
    Map<String, @Nullable Long> own = new LinkedHashMap<>(counts.waitingByQueue());
    Long delayed = counts.delayed().messages();
    if (delayed == null || delayed > 0) {
      own.put("(native delay)", delayed);
    }
    addBars(lines, withoutOnlyHeld(own), packs, block);
    for (SharedCounts shared : counts.shared()) {
      if (shared.mayHoldMessages()) {
        lines.addAll(List.of("", summary(shared)));
        addBars(lines, withoutOnlyHeld(shared.waitingByQueue()), shared.packs(), block);
      }
    }
    heldLine(name, held).ifPresent(line -> lines.addAll(List.of("", line)));
    addBars(lines, new LinkedHashMap<>(held.byQueue()), held.packs(), block);
    if (delayed == null) {
      lines.addAll(List.of("", counts.delayed().whyUnknown()));
    }
    explainPacks(lines, packs, counts.shared());
    return lines;
  }

  /** A wait queue with held messages is not empty, and is listed with those. */
  private Map<String, @Nullable Long> withoutOnlyHeld(Map<String, @Nullable Long> waiting) {
    Map<String, @Nullable Long> rest = new LinkedHashMap<>(waiting);
    counts.held().byQueue().keySet().forEach(queue -> rest.remove(queue, 0L));
    return rest;
  }

  private static void addBars(
      List<String> lines, Map<String, @Nullable Long> counts, boolean packs, String block) {
    Map<String, @Nullable Long> nonEmpty = new LinkedHashMap<>(counts);
    nonEmpty.values().removeIf(count -> count != null && count == 0);
    int empty = counts.size() - nonEmpty.size();
    if (!nonEmpty.isEmpty() || empty > 0) {
      lines.add("");
    }
    long most =
        nonEmpty.values().stream()
            .filter(Objects::nonNull)
            .mapToLong(Long::longValue)
            .max()
            .orElse(1);
    int nameWidth = nonEmpty.keySet().stream().mapToInt(String::length).max().orElse(0);
    int countWidth =
        nonEmpty.values().stream()
            .map(count -> Text.amount(count, packs))
            .mapToInt(String::length)
            .max()
            .orElse(0);
    String row = "  %-" + nameWidth + "s  %" + countWidth + "s  %s";
    nonEmpty.forEach(
        (queue, count) -> {
          int bar = count == null ? 0 : (int) Math.max(1, count * LONGEST_BAR / most);
          lines.add(
              row.formatted(queue, Text.amount(count, packs), block.repeat(bar)).stripTrailing());
        });
    if (empty > 0) {
      lines.add("  (" + Text.count(empty, "empty wait queue") + ")");
    }
  }

  private static String total(String label, @Nullable Long count, boolean packs) {
    return "  %-10s%10s".formatted(label, Text.numberOrUnknown(count)) + Text.mark(count, packs);
  }
}
