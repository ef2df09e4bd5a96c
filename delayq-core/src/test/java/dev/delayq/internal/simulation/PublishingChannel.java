package dev.delayq.internal.simulation;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.simulation.FirstQueue.Condition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The broker's end of a channel in confirm mode. */
public final class PublishingChannel {
  /** A larger body closes the channel with 406. */
  static final int MAX_MESSAGE_SIZE = 2 * Settings.LARGE;

  private static final int READ_AHEAD = 201;
  private static final long LEADER_TIMEOUT = 65_000;

  /** The client's end. */
  public interface Listener {
    void returned(String id, byte[] body);

    void confirmed(long sequence, boolean multiple, boolean ack);

    /** The code is zero if the whole connection is gone. */
    void closed(int replyCode);
  }

  private record Publish(long sequence, Call call, FirstQueue queue, Runnable store, long sentAt) {}

  private final Timeline time;
  private final Broker broker;
  private final Listener client;
  private final Timeline.Wire toBroker;
  private final Timeline.Wire toClient;
  private final Deque<Publish> inbox = new ArrayDeque<>();
  private final NavigableSet<Long> unconfirmed = new TreeSet<>();
  private long lastSequence;
  private long lastTakenAt;
  private boolean open = true;

  PublishingChannel(Timeline time, Broker broker, Listener client) {
    this.time = time;
    this.broker = broker;
    this.client = client;
    this.toBroker = time.new Wire();
    this.toClient = time.new Wire();
  }

  public void publish(
      Call call, PublishRoute route, String routingKey, BasicProperties properties) {
    Runnable store =
        () -> {
          call.noteStored();
          broker.queues.publish(route.exchange(), routingKey, properties, call.message.content());
        };
    Publish publish = new Publish(++lastSequence, call, broker.queueOf(route), store, time.now());
    toBroker.send(
        () -> {
          inbox.add(publish);
          Rule.A_BLOCKED_CHANNEL_NEVER_BLOCKS_THE_CONNECTION.check(
              !open || inbox.size() <= READ_AHEAD, publish.call());
          work();
        });
  }

  boolean isOpen() {
    return open;
  }

  boolean owesConfirms() {
    return open && !(inbox.isEmpty() && unconfirmed.isEmpty());
  }

  /** What it has not taken is lost, and so are the confirms that it still owes. */
  public void close(int replyCode) {
    if (open) {
      open = false;
      toClient.send(() -> client.closed(replyCode));
    }
  }

  void work() {
    while (open && !broker.hasAlarm() && !inbox.isEmpty() && !waitsForLeader(inbox.element())) {
      lastTakenAt = time.now();
      take(inbox.remove());
    }
  }

  private boolean waitsForLeader(Publish publish) {
    return publish.queue().condition == Condition.NO_LEADER
        && time.now() - Math.max(publish.sentAt(), lastTakenAt) < LEADER_TIMEOUT;
  }

  private void take(Publish publish) {
    FirstQueue queue = publish.queue();
    if (publish.call().isTooLarge()) {
      close(AMQP.PRECONDITION_FAILED);
      return;
    }
    unconfirmed.add(publish.sequence());
    switch (queue.bound ? queue.condition : Condition.UNROUTABLE) {
      case HEALTHY -> route(publish, true);
      case UNROUTABLE -> route(publish, false);
      case HALF_BOUND -> route(publish, time.oneIn(3));
      case LOSES_CONFIRMS -> publish.store().run();
      case NO_LEADER, FULL -> answer(publish, false);
      case CRASHING -> {
        publish.store().run();
        answer(publish, false);
      }
      case NO_EXCHANGE -> close(AMQP.NOT_FOUND);
      case FORBIDDEN -> close(AMQP.ACCESS_REFUSED);
    }
  }

  private void route(Publish publish, boolean isBound) {
    if (isBound) {
      publish.store().run();
    } else {
      UserMessage sent = publish.call().message.content();
      toClient.send(() -> client.returned(sent.id(), sent.body()));
    }
    time.after(time.between(0, 4), () -> answer(publish, true));
  }

  /** Nacks are sent at once, so all that a multiple ack covers is stored or returned. */
  private void answer(Publish publish, boolean ack) {
    long sequence = publish.sequence();
    if (!open || !unconfirmed.contains(sequence)) {
      return;
    }
    boolean multiple = (ack || unconfirmed.first() == sequence) && time.oneIn(2);
    unconfirmed.subSet(multiple ? 0 : sequence, true, sequence, true).clear();
    if (ack && publish.call().stored) {
      publish.queue().lastConfirmAt = time.now();
    }
    toClient.send(() -> client.confirmed(sequence, multiple, ack));
  }
}
