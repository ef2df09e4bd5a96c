package dev.delayq.internal.client;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.Admin;
import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.ParkedMessages;
import dev.delayq.Pending;
import dev.delayq.Stats;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Administration.Depth;
import dev.delayq.internal.broker.Consuming;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.jobs.Repeating;
import dev.delayq.internal.keys.PendingKeys;
import dev.delayq.internal.pausing.Pausing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts, pauses, purges and deletes the queues of a delay queue. */
record DelayAdmin(
    QueueContext context,
    PendingKeys keys,
    ParkedMessages parked,
    Pausing pausing,
    Repeating jobs,
    @Nullable History kept)
    implements Admin {
  private static final Depth ABSENT = new Depth(0, 0);

  Stats stats() {
    ResourceNames names = context.names();
    Destination target = context.settings().target();
    List<String> queues = waitingAndReady();
    queues.add(names.parked());
    Map<String, Depth> depths = new LinkedHashMap<>(broker().depths(queues));
    Depth parkedQueue = requireNonNullElse(depths.remove(names.parked()), ABSENT);
    long alsoReady =
        besideTarget().stream()
            .mapToLong(queue -> requireNonNullElse(depths.remove(queue), ABSENT).messages())
            .sum();
    Depth due =
        target.isExchange() ? ABSENT : requireNonNullElse(depths.remove(target.name()), ABSENT);
    // It counts as empty whatever it holds.
    depths.remove(names.holding());
    Map<String, Long> waiting = new LinkedHashMap<>();
    depths.forEach((queue, depth) -> waiting.put(queue, depth.messages()));
    // It is no wait queue, and nearly always empty.
    waiting.remove(names.packs(), 0L);
    return new QueueStats(
        whyWaitingIsUnknown(),
        due.messages() + alsoReady,
        parkedQueue.messages(),
        due.consumers(),
        depths.containsKey(names.packs()),
        Collections.unmodifiableMap(waiting),
        inSharedWaitQueues());
  }

  @Override
  public long purge() {
    ClientNames client = context.settings().client();
    if (client != null) {
      throw new IllegalStateException(
          "%s shares the wait queues of the client %s, so purging them would take other queues' messages. Use purgeReady() for those that are due and cancelAll(...) for those with a key, or give it ownWaitQueues()"
              .formatted(Text.quote(context.names().name()), Text.quote(client.client())));
    }
    long purged = broker().purge(waitingAndReady());
    // The key records stay, because a message that the purge misses must still obey a cancel.
    keys.recordPurge(KeyRecord.Purge.ALL);
    return purged;
  }

  @Override
  public long purgeReady() {
    if (context.settings().nativeDelay()) {
      throw new IllegalStateException(
          "with nativeDelay() the target also holds the messages that wait, and the broker purges"
              + " them together; use purge()");
    }
    long now = context.now();
    long purged = broker().purge(ready());
    keys.recordPurge(new KeyRecord.Purge(now));
    return purged;
  }

  @Override
  public List<Pending> pending(String prefix, int limit) {
    return keys.list(prefix, limit);
  }

  @Override
  public List<Pending> repeating(String prefix, int limit) {
    return keys.listRepeating(prefix, limit);
  }

  @Override
  public long cancelAll(String prefix) {
    return keys.cancelAll(prefix);
  }

  @Override
  public void pause() {
    pausing.pause(null);
  }

  @Override
  public void resume() {
    pausing.resume(null);
  }

  @Override
  public boolean isPaused() {
    return pausing.isPaused();
  }

  @Override
  public void pauseRecurring(String job) {
    pausing.pause(existing(job));
  }

  @Override
  public void resumeRecurring(String job) {
    pausing.resume(existing(job));
  }

  @Override
  public void triggerRecurring(String job) {
    jobs.trigger(existing(job));
  }

  @Override
  public void triggerSchedule(String key) {
    jobs.trigger(
        keys.findIfAny(key)
            .filter(found -> found.repetition() != null && !JobTimer.isKey(key))
            .orElseThrow(
                () ->
                    new DelayQueueException(
                        DelayQueueException.Reason.NOT_FOUND,
                        context.names().name() + " has no schedule with the key " + Text.quote(key),
                        null)));
  }

  @Override
  public List<Long> countPending(List<Instant> bounds) {
    return keys.count(bounds);
  }

  @Override
  public boolean keepsHistory() {
    return kept != null;
  }

  @Override
  public History history() {
    if (kept == null) {
      throw new IllegalStateException(
          "this client of "
              + Text.quote(context.names().name())
              + " has no history; add history(retention) to its builder");
    }
    return kept;
  }

  @Override
  public void delete() {
    Administration broker = broker();
    context.transport().closeConsumers(Deadline.after(Consuming.CLOSE_TIMEOUT));
    // An event still on its way would bring the history's stream back.
    context.client().flushJournal(Deadline.after(context.client().settings().timeouts().request()));
    context.client().journal().forget();
    ResourceNames names = context.names();
    List<String> queues = waitingAndReady();
    queues.removeIf(queue -> !names.isInnerQueue(queue));
    if (context.settings().ownsTarget()) {
      queues.add(names.name());
    }
    queues.addAll(context.topology().queuesOfConsumers());
    queues.addAll(
        List.of(
            names.parked(),
            names.keys(),
            names.history(),
            names.discard(),
            names.unrouted(),
            names.pauseMarker(),
            names.watchQueue()));
    List<String> exchanges = new ArrayList<>(names.exchanges());
    exchanges.add(names.discard());
    ClientNames client = context.settings().client();
    if (client != null) {
      // With both in place, what falls due is dropped and brings no queue back.
      broker.declareExchange(client.tombstone(names));
      broker.delete(List.of(), List.of(names.entry()));
    }
    broker.delete(queues, exchanges);
  }

  private Administration broker() {
    context.client().checkOpen();
    return context.transport().administration();
  }

  /** In the order in which messages travel, so that most on the move are met further on. */
  private List<String> waitingAndReady() {
    List<String> queues = new ArrayList<>(context.layout().waitQueueNames());
    if (context.settings().ownsTarget() && mayHave(context.names().packs())) {
      queues.add(context.names().packs());
    }
    queues.addAll(ready());
    return queues;
  }

  private List<String> ready() {
    Destination target = context.settings().target();
    if (target.isExchange()) {
      return List.of();
    }
    List<String> queues = new ArrayList<>(List.of(target.name()));
    queues.addAll(
        mayHave(besideTarget().get(0))
            ? besideTarget()
            : List.of(context.names().suspects(target.name())));
    return queues;
  }

  private List<String> besideTarget() {
    String target = context.settings().target().name();
    return Stream.concat(
            context.names().partitions(target).stream(),
            Stream.of(context.names().suspects(target)))
        .toList();
  }

  /** A user whose permissions are from before there were such queues has none. */
  private boolean mayHave(String queue) {
    try {
      return context.settings().mayDeclare() || !broker().depths(List.of(queue)).isEmpty();
    } catch (DelayQueueException failure) {
      if (failure.reason() == DelayQueueException.Reason.ACCESS_REFUSED) {
        return false;
      }
      throw failure;
    }
  }

  /** A mistyped name must not pass for a job that is now paused. */
  private String existing(String job) {
    if (broker().depths(List.of(context.names().jobQueue(job))).isEmpty()) {
      throw new DelayQueueException(
          DelayQueueException.Reason.NOT_FOUND,
          context.names().name() + " has no recurring job " + Text.quote(job) + "; check its name",
          null);
    }
    return job;
  }

  private Map<String, Long> inSharedWaitQueues() {
    Map<String, Long> counts = new LinkedHashMap<>();
    context
        .topology()
        .shared()
        .map(shared -> shared.namesUpTo(context.settings().longestRounded()))
        .map(queues -> context.transport().sharedAdministration().depths(queues))
        .orElse(Map.of())
        .forEach((queue, depth) -> counts.put(queue, depth.messages()));
    return Collections.unmodifiableMap(counts);
  }

  private @Nullable String whyWaitingIsUnknown() {
    ClientNames client = context.settings().client();
    if (client != null) {
      return "%s shares the wait queues of the client %s, and the broker counts all their messages together; use sharedWaitQueues() for those counts, or give it ownWaitQueues()"
          .formatted(Text.quote(context.names().name()), Text.quote(client.client()));
    }
    return context.settings().nativeDelay()
        ? "with nativeDelay() the broker does not tell a client how many messages wait; use delayq"
            + " status or the management API for the count"
        : null;
  }
}
