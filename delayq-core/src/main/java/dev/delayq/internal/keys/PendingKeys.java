package dev.delayq.internal.keys;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Health;
import dev.delayq.Pending;
import dev.delayq.Scheduled;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyTable.Turn;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks keys up, and schedules those that are absent. */
public final class PendingKeys {
  private static final Logger LOG = LoggerFactory.getLogger(PendingKeys.class);
  private static final int MAX_LISTED = 10_000;
  private static final int MAX_BOUNDS = 1_000;
  private static final int CANCELS_AT_ONCE = 1_000;

  /** Twice the time for which the broker lets a consumer hold a message. */
  private static final Duration LOST_AFTER = Duration.ofHours(1);

  /** After this, the writer of an earlier open is taken to have crashed. */
  private static final Duration LONGEST_WAIT_FOR_A_RIVAL = Duration.ofSeconds(10);

  private static final Backoff BETWEEN_LOOKS =
      new Backoff(Duration.ofMillis(10), Duration.ofMillis(250));

  private record Place(KeyRecord.Claim claim, Turn turn) {}

  private record Look(Turn turn, List<Token> rivals) {}

  private final Client client;
  private final KeyedScheduler scheduler;
  private final String queue;

  /** The scheduler's messages fall due in this queue. */
  public PendingKeys(KeyedScheduler scheduler, String queue) {
    this.client = scheduler.context().client();
    this.scheduler = scheduler;
    this.queue = queue;
  }

  /** An operator purges under an alarm, which blocks the record and must not fail the purge. */
  public void recordPurge(KeyRecord.Purge purge) {
    ResourceNames names = scheduler.context().names();
    if (scheduler.context().settings().target().isExchange()
        || client.transport().administration().depths(List.of(names.keys())).isEmpty()) {
      return;
    }
    try {
      Futures.await(
          scheduler.ledger().append(purge),
          Deadline.after(client.settings().timeouts().request()),
          "append to the key stream");
    } catch (DelayQueueException failure) {
      LOG.warn(
          "The purged keys of {} may still be found; purge again later. {}",
          names.name(),
          failure.getMessage());
    }
  }

  public Optional<Found> find(String key) {
    Checks.key(key);
    return lookUp(table -> table.find(key, client.now()), client.publishDeadline());
  }

  /** Like {@link #find}, but makes no key stream where there is none. */
  public Optional<Found> findIfAny(String key) {
    Checks.key(key);
    return lookUpIfAny(table -> table.find(key, client.now()));
  }

  public List<Long> count(List<Instant> bounds) {
    Checks.between(
        "the number of bounds", Checks.given("the bounds", bounds).size(), 0, MAX_BOUNDS);
    for (int i = 1; i < bounds.size(); i++) {
      if (!bounds.get(i).isAfter(bounds.get(i - 1))) {
        throw new IllegalArgumentException(
            "the bound " + bounds.get(i) + " is not later than the one before it");
      }
    }
    long[] millis = bounds.stream().mapToLong(Instant::toEpochMilli).toArray();
    return lookUpIfAny(table -> table.count(millis));
  }

  public List<Pending> list(String prefix, int limit) {
    checkListing(prefix, limit);
    return List.copyOf(lookUpIfAny(table -> table.list(prefix, limit, client.now())));
  }

  public List<Pending> listRepeating(String prefix, int limit) {
    checkListing(prefix, limit);
    return List.copyOf(lookUpIfAny(table -> table.listRepeating(prefix, limit, client.now())));
  }

  /** Cancels key by key, since one record for them all would have every reader search its table. */
  public long cancelAll(String prefix) {
    Checks.printable("the prefix", prefix);
    List<String> keys =
        lookUp(table -> table.keys(prefix), client.publishDeadline()).stream()
            .filter(key -> JobTimer.isKey(key) == JobTimer.isKey(prefix))
            .toList();
    for (int first = 0; first < keys.size(); first += CANCELS_AT_ONCE) {
      keys.subList(first, Math.min(keys.size(), first + CANCELS_AT_ONCE)).stream()
          .map(key -> client.begin(scheduler.cancel(key)))
          .toList()
          .forEach(
              confirm -> {
                var unused = confirm.get();
              });
    }
    return keys.size();
  }

  /**
   * Racers each append an open record, and only the first publishes. So a consumer meets one
   * message.
   */
  public Optional<Scheduled> scheduleIfAbsent(Request request) {
    String key =
        request
            .key()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "the message has no key; scheduleIfAbsent needs one, from"
                            + " Message.withKey"));
    Deadline deadline = client.publishDeadline();
    while (true) {
      Found found =
          notSent(request, () -> lookUp(all -> all.find(key, client.now()), deadline)).orElse(null);
      if (found != null && found.state() != Pending.State.PARKED) {
        if (!notSent(request, () -> seemsLost(found))) {
          return Optional.empty();
        }
        LOG.warn(
            "{} has been due for over {} and is not ready in {}, so it counts as absent",
            Text.escape(found.toString()),
            Text.of(LOST_AFTER),
            Text.quote(queue));
      }
      Place place = notSent(request, () -> openInTurn(request, found, all -> true, deadline));
      if (place.turn() != Turn.START_AGAIN) {
        return publishIfFirst(request, place);
      }
    }
  }

  /** Replaces what was found, unless another call was first or the condition no longer holds. */
  public Optional<Scheduled> replace(
      @Nullable Found found, Request request, Predicate<KeyTable> condition) {
    return publishIfFirst(request, openInTurn(request, found, condition, client.publishDeadline()));
  }

  /**
   * No record says so when a message is removed by other means, as by a purge in the management UI.
   * Its key must not stay taken for weeks.
   */
  private boolean seemsLost(Found found) {
    long limit = client.now() - LOST_AFTER.toMillis();
    return found.state() == Pending.State.DUE
        && found.repetition() == null
        && found.dueAt().filter(due -> due.toEpochMilli() < limit).isPresent()
        && !client.transport().administration().hasReady(queue);
  }

  public <T> T lookUp(Function<KeyTable, T> question, Deadline deadline) {
    client.checkOpen();
    scheduler.checkKeysAllowed();
    CompletableFuture<T> answer = scheduler.ledger().log().lookUp(question);
    try {
      return Futures.await(
          answer,
          deadline,
          "read the key stream " + scheduler.context().names().keys() + " up to its end");
    } catch (DelayQueueException failure) {
      throw answer.isDone() || failure.reason() != Reason.UNREACHABLE
          ? failure
          : explained(failure);
    } finally {
      // The read goes on, and serves the next call.
      answer.cancel(false);
    }
  }

  /** Asks an empty table where there is no stream, since reading would declare one. */
  private <T> T lookUpIfAny(Function<KeyTable, T> question) {
    client.checkOpen();
    scheduler.checkKeysAllowed();
    QueueContext context = scheduler.context();
    boolean hasNoStream =
        scheduler.ledger().logIfUsed().isEmpty()
            && context.transport().administration().isKnownToLack(context.names().keys());
    return hasNoStream
        ? question.apply(new KeyTable())
        : lookUp(question, client.publishDeadline());
  }

  /** A read that takes long is not the broker's silence. */
  private DelayQueueException explained(DelayQueueException timeout) {
    return client.health().problems().stream()
        .filter(problem -> problem.kind() == Health.Kind.KEY_STREAM_CATCHING_UP)
        .findAny()
        .map(
            problem ->
                new DelayQueueException(
                    timeout.reason(),
                    "No answer within the publishTimeout: "
                        + problem
                        + ". The read goes on, so try again.",
                    timeout.getCause()))
        .orElse(timeout);
  }

  private static void checkListing(String prefix, int limit) {
    Checks.shortString("the prefix", prefix);
    Checks.between("limit", limit, 1, MAX_LISTED);
  }

  private Optional<Scheduled> publishIfFirst(Request request, Place place) {
    return place.turn() == Turn.PUBLISH
        ? Optional.of(scheduler.publish(request, place.claim()))
        : Optional.empty();
  }

  private Place openInTurn(
      Request request, @Nullable Found ignored, Predicate<KeyTable> condition, Deadline deadline) {
    KeyRecord.Claim claim =
        Futures.await(scheduler.open(request, deadline), deadline, "append to the key stream");
    Token open = claim.token();
    Token inTheWay = ignored == null ? null : ignored.token();
    Turn turn = Turn.START_AGAIN;
    try {
      turn =
          awaitTurn(
              all ->
                  new Look(
                      condition.test(all) ? all.turn(open, inTheWay) : Turn.TAKEN,
                      all.rivals(open)),
              deadline);
    } finally {
      if (turn != Turn.PUBLISH) {
        scheduler.abandon(open, false);
      }
    }
    return new Place(claim, turn);
  }

  /** Gives a silent rival up for everybody, so that only the next in line publishes. */
  private Turn awaitTurn(Function<KeyTable, Look> question, Deadline deadline) {
    Duration third = client.settings().publishTimeout().dividedBy(3);
    Duration patience = Collections.min(List.of(LONGEST_WAIT_FOR_A_RIVAL, third));
    Map<Token, Deadline> crashedAfter = new HashMap<>();
    for (int looks = 1; ; looks++) {
      Look look = lookUp(question, deadline);
      if (look.turn() != Turn.WAIT) {
        return look.turn();
      }
      List<Token> rivals = look.rivals();
      if (!rivals.isEmpty()
          && crashedAfter
              .computeIfAbsent(rivals.get(0), rival -> Deadline.after(patience))
              .hasPassed()) {
        rivals.forEach(rival -> scheduler.abandon(rival, true));
      }
      try {
        NANOSECONDS.sleep(BETWEEN_LOOKS.after(looks).toNanos());
      } catch (InterruptedException interrupted) {
        throw Failures.interrupted("see whether another call schedules the key", interrupted);
      }
    }
  }

  /** Before the publish, a failure means that the message is not stored. */
  private <T> T notSent(Request request, Supplier<T> step) {
    try {
      return step.get();
    } catch (DelayQueueException failure) {
      Reason reason = Failures.isTransient(failure) ? Reason.NOT_SENT : failure.reason();
      throw scheduler
          .schedule(request)
          .failed(reason, String.valueOf(failure.getMessage()), failure, false);
    }
  }
}
