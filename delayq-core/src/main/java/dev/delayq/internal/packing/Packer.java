package dev.delayq.internal.packing;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.MessageEncoder;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages that have one timing as packs. It leaves a few publishes of each timing
 * unconfirmed, and what is scheduled meanwhile forms the next pack. So packs grow with the load,
 * and a message that is alone travels as it is. Thread-safe.
 */
public final class Packer implements Publishing {
  /** With more, packs stay small and dead-lettering falls behind. */
  static final int MAX_UNCONFIRMED = 4;

  /** While no confirm comes, members go on after this long: the publisher keeps their deadlines. */
  static final Duration LONGEST_WAIT = Duration.ofMillis(250);

  private record Member(OutboundMessage message, Deadline deadline, CompletableFuture<Long> sent) {}

  /** The messages of one timing. */
  private static final class Lane {
    final Timing timing;
    List<Member> waiting = new ArrayList<>();
    long bytes;
    int unconfirmed;
    boolean hasTimer;

    Lane(Timing timing) {
      this.timing = timing;
    }
  }

  private final Publishing publisher;
  private final Timers timers;
  private final LongSupplier clock;
  private final Supplier<String> login;
  private final Map<Timing, Lane> lanes = new HashMap<>();

  public Packer(Publishing publisher, Timers timers, LongSupplier clock, Supplier<String> login) {
    this.publisher = publisher;
    this.timers = timers;
    this.clock = clock;
    this.login = login;
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    Member member = new Member(message, deadline, new CompletableFuture<>());
    long bytes = message.content().bytes();
    synchronized (this) {
      Timing timing = requireNonNull(message.timing());
      Lane lane = lanes.get(timing);
      if (lane != null && lane.bytes + bytes > Pack.MAX_BYTES) {
        send(lane);
      }
      add(lanes.computeIfAbsent(timing, Lane::new), member, bytes);
    }
    return member.sent();
  }

  private void add(Lane lane, Member member, long bytes) {
    lane.waiting.add(member);
    lane.bytes += bytes;
    boolean isFull = lane.waiting.size() == Pack.MAX_MEMBERS || lane.bytes >= Pack.MAX_BYTES;
    if (isFull || lane.unconfirmed < MAX_UNCONFIRMED) {
      send(lane);
    } else if (!lane.hasTimer) {
      lane.hasTimer = true;
      timers.schedule(LONGEST_WAIT, () -> timeIsUp(lane));
    }
  }

  private synchronized void timeIsUp(Lane lane) {
    lane.hasTimer = false;
    send(lane);
  }

  private synchronized void answered(Lane lane) {
    if (--lane.unconfirmed < MAX_UNCONFIRMED) {
      send(lane);
    }
    if (lane.unconfirmed == 0) {
      lanes.remove(lane.timing, lane);
    }
  }

  /** Under the lock, which keeps the order. */
  private void send(Lane lane) {
    List<Member> members = lane.waiting;
    if (members.isEmpty()) {
      return;
    }
    lane.waiting = new ArrayList<>();
    lane.bytes = 0;
    lane.unconfirmed++;
    Futures.whenDone(
        members.size() == 1 ? sendAlone(members.get(0)) : sendPack(members),
        (sentAt, failure) -> answered(lane));
  }

  private CompletableFuture<Long> sendAlone(Member member) {
    return publisher
        .publish(member.message(), member.deadline())
        .whenComplete((sentAt, failure) -> end(member, sentAt, failure));
  }

  private CompletableFuture<Long> sendPack(List<Member> members) {
    long now = clock.getAsLong();
    // The earliest, so that nothing is written after its caller was told that time was up.
    Deadline deadline =
        members.stream().map(Member::deadline).reduce(Deadline::orSooner).orElseThrow();
    return CompletableFuture.completedFuture(members)
        .thenCompose(all -> publisher.publish(pack(all, now), deadline))
        .whenComplete(
            (sentAt, failure) -> {
              if (failure != null && wouldSuitOthersAlone(failure)) {
                members.forEach(member -> Futures.whenDone(sendAlone(member), (at, failed) -> {}));
              } else {
                members.forEach(member -> end(member, now, failure));
              }
            });
  }

  /** It may have been refused for its size, or have run out of only its first member's time. */
  private static boolean wouldSuitOthersAlone(Throwable failure) {
    DelayQueueException cause = Failures.unwrap(failure);
    return !cause.mayHaveBeenStored()
        && (cause.reason() == Reason.REFUSED || cause.reason() == Reason.NOT_SENT);
  }

  private OutboundMessage pack(List<Member> members, long now) {
    OutboundMessage first = members.get(0).message();
    Timing timing = requireNonNull(first.timing());
    PublishRoute inside =
        new PublishRoute(
            "", null, Map.of(), null, List.of(), List.of(), first.route().destination());
    String user = login.get();
    List<UserMessage> encoded = new ArrayList<>(members.size());
    for (Member member : members) {
      BasicProperties properties = MessageEncoder.properties(member.message(), inside, now, user);
      encoded.add(new UserMessage(properties, member.message().content().body(), ""));
    }
    DelayHeaders headers =
        requireNonNull(first.headers()).ofPack(timing.dueAt(now), timing.delayAt(now));
    return OutboundMessage.delayed(
        Pack.of(UUID.randomUUID().toString(), encoded),
        headers,
        timing,
        requireNonNull(first.layout()),
        now);
  }

  private static void end(Member member, Long sentAt, @Nullable Throwable failure) {
    if (failure == null) {
      member.sent().complete(sentAt);
    } else {
      member.sent().completeExceptionally(failure);
    }
  }
}
