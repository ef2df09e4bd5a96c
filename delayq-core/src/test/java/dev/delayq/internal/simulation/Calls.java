package dev.delayq.internal.simulation;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.layout.MessageEncoder;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.rabbit.publish.SimulatedPublisher;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Holds how each publish ends against what the broker did. */
final class Calls implements Publishing {
  /** A queue is stalled once calls have waited for it this long, with none confirmed. */
  private static final long STALL = 6_000;

  /** How much of the rest of a stall health may miss, as one fault gives way to another. */
  private static final long UNREPORTED = 10_000;

  private final Timeline time;
  private final Settings settings;
  private final Broker broker;
  private final SimulatedPublisher publisher;
  private final Set<Call> open = new LinkedHashSet<>();

  /** For each queue, since when there has always been a call waiting for it. */
  private final Map<FirstQueue, Long> wantedSince = new HashMap<>();

  private final Map<FirstQueue, Integer> openCounts = new HashMap<>();

  /** For each member of a mixed pack that failed, the queues that the pack was for. */
  private final Map<String, List<FirstQueue>> triedInAPack = new HashMap<>();

  long failed;

  Calls(Timeline time, Settings settings, Broker broker, SimulatedPublisher publisher) {
    this.time = time;
    this.settings = settings;
    this.broker = broker;
    this.publisher = publisher;
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    FirstQueue first = broker.queueOf(message.route());
    Call call =
        new Call(
            message,
            message.timing() instanceof Timing.At ? null : first,
            time.now(),
            time.now() + Duration.ofNanos(deadline.remainingNanos()).toMillis());
    open.add(call);
    if (openCounts.merge(call.queue, 1, Integer::sum) == 1) {
      wantedSince.put(call.queue, time.now());
    }
    return publisher.publish(call, deadline, failure -> end(call, failure));
  }

  boolean allEnded() {
    return open.isEmpty();
  }

  void check() {
    if (!open.isEmpty()) {
      Call oldest = open.iterator().next();
      Rule.A_CALL_ENDS_ONCE_AND_BY_ITS_DEADLINE.check(
          time.now() < oldest.endsBy + Timeline.TICK, oldest);
    }
    for (FirstQueue queue : broker.firstQueues) {
      if (!isStalled(queue)) {
        queue.stalledInSilence = 0;
      } else if (!showsInHealth(queue)) {
        queue.stalledInSilence += Timeline.TICK;
        Rule.A_STALLED_QUEUE_SHOWS_IN_HEALTH.check(queue.stalledInSilence < UNREPORTED, queue.name);
      }
    }
  }

  private void end(Call call, DelayQueueException failure) {
    Rule.A_CALL_ENDS_ONCE_AND_BY_ITS_DEADLINE.check(open.remove(call), call);
    openCounts.merge(call.queue, -1, Integer::sum);
    if (failure == null) {
      Rule.CONFIRMED_MEANS_STORED.check(call.stored, call);
      return;
    }
    failed++;
    noteMembers(call);
    call.reportedAsNotStored = !failure.mayHaveBeenStored();
    Rule.NOT_STORED_MEANS_NOT_STORED.check(!(call.stored && call.reportedAsNotStored), call);
    Rule.A_FAULT_FAILS_NO_CALL_TO_ANOTHER_QUEUE.check(
        mayFail(call), call + ": " + failure.getMessage());
  }

  private boolean mayFail(Call call) {
    // The manual says that stalled channels can hold other calls up for about 5 s.
    boolean waitsForAChannel =
        call.startedAt <= broker.shortOfChannelsAt && call.endsBy - call.startedAt < 10_000;
    List<FirstQueue> queues =
        new ArrayList<>(waitsForAChannel ? broker.firstQueues : queuesOf(call));
    // A member that is tried alone has spent some of its time in its pack, and at that one's queue.
    queues.addAll(triedInAPack.getOrDefault(call.message.content().id(), List.of()));
    long since = call.endsBy - settings.publishTimeout();
    return call.isTooLarge()
        || since <= broker.faultyUntil
        || queues.stream().anyMatch(queue -> since <= queue.faultyUntil);
  }

  private List<FirstQueue> queuesOf(Call call) {
    return call.queue == null ? broker.firstQueues : List.of(call.queue);
  }

  private void noteMembers(Call call) {
    OutboundMessage pack = call.message;
    BasicProperties properties = MessageEncoder.properties(pack, pack.route(), 0, "guest");
    for (MixedPack.Entry entry :
        MixedPack.entries(new InboundMessage("", properties, pack.content().body(), false))) {
      triedInAPack.put(Pack.decode(entry.member()).properties().getMessageId(), queuesOf(call));
    }
  }

  /** Outages, alarms and declares reach health by other ways than the tracker. */
  private boolean isStalled(FirstQueue queue) {
    if (queue.hangingDeclares > 0) {
      wantedSince.put(queue, time.now());
    }
    long excusedUntil = Math.max(queue.lastConfirmAt, broker.faultyUntil);
    return openCounts.getOrDefault(queue, 0) > 0
        && time.now() - Math.max(wantedSince.get(queue), excusedUntil) > STALL;
  }

  private boolean showsInHealth(FirstQueue stalled) {
    return publisher.problems().stream()
        .anyMatch(problem -> problem.contains(Text.quote(stalled.name)));
  }
}
