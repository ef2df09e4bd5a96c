package dev.delayq.internal.rabbit.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.broker.Administration.Unacked;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Goes through a quorum queue in batches, on one channel, holding what it has passed
 * unacknowledged.
 *
 * <p>Each batch consumes again under the same tag, with a prefetch that leaves room for just that
 * batch. The queue then sees one consumer, and requeues its messages in order when the channel
 * closes. A nack of more than 32 would shuffle them. A tag for each batch, or a {@code basic.get}
 * for each message, would slow the queue with ever more consumers.
 */
final class QueueBrowser implements Administration.Browser {
  private static final int MAX_PREFETCH = 65_535;

  /** A prefetch counts messages and not bytes, and these may have 16 MiB each. */
  private static final int BATCH = 8;

  private static final long FIRST_TAG = 1;
  private static final Duration TIME_TO_KEEP_ORDER = Duration.ofSeconds(30);
  private static final Duration TIME_TO_REAPPEAR = Duration.ofSeconds(2);

  private final RpcChannel rpc;
  private final String queue;
  private final String action;
  private final Duration timeout;
  private final Deque<Unacked> readAhead = new ArrayDeque<>();
  private long lastTag;
  private boolean lastWasRedelivered;

  /** Delivery tags mean nothing on another channel. */
  private @Nullable Channel tagChannel;

  /** What is parked during the pass is left for the next, or a replay could go round for ever. */
  private long remaining = Long.MAX_VALUE;

  private boolean mustCount = true;
  private long readyBehind;
  private long unacked;
  private boolean firstIsRemoved;
  private boolean transactional;
  private boolean hasUncommittedAcks;
  private int consumerNumber;
  private long lastTagBeforeConsumer;
  private int unackedByConsumer;

  QueueBrowser(RecoveringConnection connection, String queue) {
    this.rpc = new RpcChannel(connection);
    this.queue = queue;
    this.timeout = connection.timeouts().request();
    this.action = "read queue " + Text.quote(queue);
  }

  @Override
  public @Nullable Unacked next() {
    while (readAhead.isEmpty() && remaining > 0) {
      fetch();
    }
    return readAhead.isEmpty() ? null : call(channel -> readAhead.remove());
  }

  /**
   * Acks go in transactions, so that the queue gets a batch of them as one command. After 32
   * commands a channel holds the rest back, and would lose them if it closed.
   */
  @Override
  public void remove(long deliveryTag) {
    call(
        channel -> {
          if (!transactional) {
            channel.txSelect();
            transactional = true;
          }
          channel.basicAck(deliveryTag, false);
          return true;
        });
    hasUncommittedAcks = true;
    unacked--;
    firstIsRemoved |= deliveryTag == FIRST_TAG;
    if (deliveryTag > lastTagBeforeConsumer) {
      unackedByConsumer--;
    }
  }

  @Override
  public void close() {
    try (rpc) {
      commitAcks();
      if (tagChannel != null && tagChannel.isOpen()) {
        requeueAll(tagChannel);
      }
    }
  }

  private void fetch() {
    commitAcks();
    checkChannel();
    if (rpc.callIfExists(action, channel -> mustCount ? get(pin(channel)) : consume(pin(channel)))
        .isEmpty()) {
      remaining = 0;
    }
  }

  /** Takes one message and the count of the rest. A passive declare says 0 if the queue is slow. */
  private boolean get(Channel channel) throws IOException {
    GetResponse got = channel.basicGet(queue, false);
    if (got == null) {
      readyBehind = 0;
      remaining = 0;
      return true;
    }
    add(BatchConsumer.unacked(got.getEnvelope(), got.getProps(), got.getBody()));
    unacked++;
    readyBehind = Integer.toUnsignedLong(got.getMessageCount());
    remaining = Math.min(remaining - 1, readyBehind);
    mustCount = false;
    useNextConsumerTag();
    return true;
  }

  private boolean consume(Channel channel) throws IOException {
    int wanted = (int) Math.min(remaining, BATCH);
    if (unackedByConsumer + wanted > MAX_PREFETCH) {
      useNextConsumerTag();
    }
    channel.basicQos(unackedByConsumer + wanted);
    // RabbitMQ 3 requeues a channel's consumers in the order of their tags.
    String tag = "delayq-browser-" + channel.getChannelNumber() + "-" + (1_000 + consumerNumber);
    List<Unacked> batch = new BatchConsumer(channel).take(queue, tag, wanted, timeout);
    batch.forEach(this::add);
    int delivered = batch.size();
    unacked += delivered;
    unackedByConsumer += delivered;
    readyBehind -= delivered;
    remaining -= delivered;
    // Another reader, or a purge, was there first.
    mustCount = delivered < wanted;
    return true;
  }

  private void add(Unacked next) {
    readAhead.add(next);
    lastTag = next.deliveryTag();
    lastWasRedelivered = next.message().redelivered();
  }

  private void useNextConsumerTag() {
    consumerNumber++;
    lastTagBeforeConsumer = lastTag;
    unackedByConsumer = 0;
  }

  private void commitAcks() {
    if (hasUncommittedAcks) {
      hasUncommittedAcks = false;
      call(Channel::txCommit);
    }
  }

  private void requeueAll(Channel channel) {
    try {
      takeOtherRedelivered();
      if (unacked > 0 && !firstIsRemoved) {
        call(this::requeueFirst);
      }
      AmqpConnection.closeChannel(channel);
      if (unacked > 0) {
        rpc.call(action, this::awaitRequeued);
      }
    } catch (DelayQueueException harmless) {
      // The broker takes the messages back when the channel goes.
    }
  }

  /**
   * A quorum queue puts requeued messages behind those that were requeued before. To keep the
   * order, take those too.
   */
  private void takeOtherRedelivered() {
    Deadline deadline = Deadline.after(TIME_TO_KEEP_ORDER);
    while (lastWasRedelivered
        && remaining > 0
        && !deadline.hasPassed()
        && !Thread.currentThread().isInterrupted()) {
      readAhead.clear();
      fetch();
    }
  }

  /** RabbitMQ 4 would put what came by {@code basic.get} behind what came by consuming. */
  private boolean requeueFirst(Channel channel) throws IOException {
    channel.basicNack(FIRST_TAG, false, true);
    if (transactional) {
      channel.txCommit();
    }
    return true;
  }

  /** Waits for them to be ready again, so that the caller's next look sees them. */
  private boolean awaitRequeued(Channel channel) throws IOException {
    Deadline deadline = Deadline.after(TIME_TO_REAPPEAR);
    while (channel.messageCount(queue) < unacked + readyBehind && !deadline.hasPassed()) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(5));
    }
    return true;
  }

  private <T> T call(RpcChannel.Request<T> request) {
    checkChannel();
    return rpc.call(action, channel -> request.on(pin(channel)));
  }

  /** Fails at once, where {@link RpcChannel} would first wait for a new connection. */
  private void checkChannel() {
    if (tagChannel != null && !tagChannel.isOpen()) {
      throw AmqpErrors.translate(action, channelLost());
    }
  }

  private Channel pin(Channel channel) throws IOException {
    if (tagChannel == null) {
      tagChannel = channel;
    } else if (!tagChannel.equals(channel)) {
      throw channelLost();
    }
    return channel;
  }

  private static IOException channelLost() {
    return new IOException("the channel was lost on the way; what was not finished is still there");
  }
}
