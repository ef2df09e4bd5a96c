package dev.delayq.inspect;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.Fleet.Browsing;
import dev.delayq.inspect.Fleet.Count;
import dev.delayq.inspect.Fleet.Pauses;
import dev.delayq.inspect.Fleet.Shared;
import dev.delayq.inspect.Fleet.Summary;
import dev.delayq.inspect.Fleet.WaitQueue;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.Listing.Row;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.QueueCounts;
import dev.delayq.inspect.broker.SharedCounts;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the rows of a listing into summaries, and says why each unknown count is so. */
record Summaries(Census census) {
  static final String NEEDS_API = "needs the management API";
  static final String TO_EXCHANGE = "it delivers to an exchange";
  static final String NO_STATISTICS =
      "the queue is new or down, or the broker's statistics are off";

  /** Just after an action, the statistics still count the parked messages that it removed. */
  Summary of(Row row, boolean hasHistory, boolean justChanged) {
    QueueCounts counts = row.counts();
    boolean packs = counts.packs();
    String whyNoTarget = row.deliversToExchange() ? TO_EXCHANGE : whyUncounted(row);
    return new Summary(
        row.name(),
        Count.of(
                row.waiting(),
                counts.sharedWith().isEmpty()
                    ? whyUncounted(row)
                    : "shares its client's wait queues")
            .withPacks(packs),
        Count.of(counts.ready(), whyNoTarget).withPacks(packs),
        Count.of(justChanged ? counts.parked() : parkedWithThoseBeingRead(row), NO_STATISTICS)
            .withPacks(packs),
        Count.of(counts.consumers(), whyNoTarget),
        Count.of(counts.held().messages(), counts.held().whyUnknown())
            .withPacks(counts.held().packs()),
        pauses(row.pauses()),
        waitQueues(counts.waitingByQueue(), packs),
        counts.shared().stream()
            .filter(SharedCounts::mayHoldMessages)
            .map(
                each ->
                    new Shared(
                        each.client(),
                        Count.of(each.waiting(), NO_STATISTICS).withPacks(each.packs()),
                        waitQueues(each.waitingByQueue(), each.packs())))
            .toList(),
        census.inventory().hasKeys(row.name()),
        hasHistory,
        census.statisticsOfParked(row.name()).map(Summaries::browsing).orElse(safe()));
  }

  private String whyUncounted(Row row) {
    int layouts = row.records().layouts().size();
    if (layouts > 1) {
      return "it has had more than one layout";
    }
    return layouts == 0 && !census.inventory().hasOwnTarget(row.name())
        ? "the broker has no record of its layout"
        : NO_STATISTICS;
  }

  /** Whoever looks at parked messages holds them, and only the statistics then count them. */
  private @Nullable Long parkedWithThoseBeingRead(Row row) {
    Long ready = row.counts().parked();
    JsonNode parked = census.statisticsOfParked(row.name()).orElse(null);
    if (ready == null || parked == null) {
      return ready;
    }
    return Math.max(
        ready,
        parked.path("messages_ready").asLong() + parked.path("messages_unacknowledged").asLong());
  }

  private List<WaitQueue> waitQueues(Map<String, @Nullable Long> depths, boolean packs) {
    return depths.entrySet().stream()
        .map(
            each ->
                new WaitQueue(
                    each.getKey(),
                    census.stayIn(each.getKey()).orElse(null),
                    Count.of(each.getValue(), NO_STATISTICS).withPacks(packs)))
        .toList();
  }

  private static Pauses pauses(PauseState state) {
    return new Pauses(
        state.paused(),
        requireNonNullElse(state.jobs(), List.of()),
        state.paused() == null || state.jobs() == null ? NO_STATISTICS : "");
  }

  private static Browsing browsing(JsonNode parked) {
    JsonNode policy = parked.path("effective_policy_definition");
    if (policy.isMissingNode()) {
      return new Browsing(null, NO_STATISTICS);
    }
    long limit = policy.path("delivery-limit").asLong(-1);
    return limit < 0 || limit >= Integer.MAX_VALUE
        ? safe()
        : new Browsing(
            false,
            "a policy gives %s a delivery limit of %d, and each look counts as a delivery"
                .formatted(parked.path("name").asText(), limit));
  }

  private static Browsing safe() {
    return new Browsing(true, "");
  }
}
