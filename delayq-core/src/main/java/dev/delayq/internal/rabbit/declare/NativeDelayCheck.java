package dev.delayq.internal.rabbit.declare;

import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.rabbit.AmqpConnection;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.ClientThreads;
import dev.delayq.internal.rabbit.declare.NativeDelayProbe.Result;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses a connection to a node that would deliver a natively delayed message at once. It is the
 * node that takes the publish that reads the delivery time, so each publishing connection is
 * checked before its first use.
 */
public final class NativeDelayCheck {
  private static final Logger LOG = LoggerFactory.getLogger(NativeDelayCheck.class);
  private static final Pattern VERSION = Pattern.compile("([0-9]{1,9})\\.([0-9]{1,9})");

  /** Publishing waits this long for a probe, as under an alarm, and then goes by the version. */
  private static final Duration TIME_TO_PROBE = Duration.ofSeconds(5);

  private final DelaySettings settings;
  private final ClientThreads threads;
  private final Clock clock;
  private final LogThrottle warnings = new LogThrottle();
  private volatile boolean hasPassed;

  /** Until a node passes, {@code build()} may yet throw this, so it is not logged. */
  private volatile @Nullable String unreportedRefusal;

  public NativeDelayCheck(DelaySettings settings, ClientThreads threads, Clock clock) {
    this.settings = settings;
    this.threads = threads;
    this.clock = clock;
  }

  /** Throws unless the node holds messages. */
  public void check(AmqpConnection connection) {
    Result result = settings.mayDeclare() ? probe(connection) : Result.UNCLEAR;
    boolean holds =
        result == Result.UNCLEAR
            ? hasNativeDelay(connection.product(), connection.version())
            : result != Result.DELIVERS_AT_ONCE;
    hasPassed |= holds;
    if (!holds) {
      unreportedRefusal = refusal(connection);
    }
    if (hasPassed && unreportedRefusal != null && warnings.allows()) {
      LOG.warn("{} does not publish to one of its nodes: {}", name(), unreportedRefusal);
      unreportedRefusal = null;
    }
    if (!holds) {
      throw new DelayQueueException(Reason.REFUSED, refusal(connection), null);
    }
    warnOfClocks(result);
  }

  static boolean hasNativeDelay(String product, String version) {
    Matcher numbers = VERSION.matcher(version);
    if (!product.contains("RabbitMQ") || !numbers.lookingAt()) {
      return false;
    }
    int major = Integer.parseInt(numbers.group(1));
    return major > 4 || (major == 4 && Integer.parseInt(numbers.group(2)) >= 4);
  }

  private static String refusal(AmqpConnection connection) {
    return "nativeDelay() needs RabbitMQ 4.4 or later on every node. This node, "
        + Text.escape(connection.product() + " " + connection.version())
        + ", would deliver a delayed message at once. Upgrade the broker, or leave nativeDelay()"
        + " out to use wait queues.";
  }

  private void warnOfClocks(Result result) {
    if (result == Result.HOLDS_WITH_CLOCK_AHEAD || result == Result.HOLDS_WITH_CLOCK_BEHIND) {
      boolean ahead = result == Result.HOLDS_WITH_CLOCK_AHEAD;
      LOG.warn(
          "The broker's clock is more than {} {} this machine's. With nativeDelay(), the messages"
              + " of {} are released that much {}. Synchronise the clocks.",
          Text.of(NativeDelayProbe.CLOCK_MARGIN.dividedBy(2)),
          ahead ? "ahead of" : "behind",
          name(),
          ahead ? "early" : "late");
    } else if (result == Result.UNCLEAR && settings.mayDeclare()) {
      LOG.warn(
          "{} could not probe the broker, as under an alarm or at the limit on queues. It goes by"
              + " the broker's version for nativeDelay(), and has not compared the clocks.",
          name());
    }
  }

  private Result probe(AmqpConnection connection) {
    CompletableFuture<Result> result = new CompletableFuture<>();
    Thread thread = threads.start("probe", () -> probe(connection, result));
    try {
      Result found = Futures.await(result, Deadline.after(TIME_TO_PROBE), "probe the broker");
      // A refused connection is closed next, which would leave the queue behind.
      ClientThreads.join(thread, Deadline.after(FlushQueues.WAIT_FOR_DELETE));
      return found;
    } catch (DelayQueueException failure) {
      if (failure.reason() == Reason.INTERRUPTED || !connection.isOpen()) {
        throw failure;
      }
      LOG.debug("The probe of {} failed", name(), failure);
      Futures.whenDone(
          result,
          (late, failed) -> {
            if (late == Result.DELIVERS_AT_ONCE) {
              connection.abort(refusal(connection));
            }
          });
      return Result.UNCLEAR;
    }
  }

  private String name() {
    return settings.names().name();
  }

  private void probe(AmqpConnection connection, CompletableFuture<Result> result) {
    // The names after those of the flush queues, so that a flush does not delete it.
    int number = FlushQueues.NAMES + ThreadLocalRandom.current().nextInt(FlushQueues.NAMES);
    String queue = settings.names().flushQueue(number);
    try {
      Channel channel = connection.takeChannel();
      try {
        channel.queueDeclare(queue, true, false, false, FlushQueues.ARGUMENTS);
        result.complete(NativeDelayProbe.run(channel, queue, clock));
        channel.queueDelete(queue);
      } finally {
        AmqpConnection.closeChannel(channel);
      }
    } catch (IOException | InterruptedException | TimeoutException | RuntimeException failure) {
      result.completeExceptionally(AmqpErrors.translate("probe the broker", failure));
    }
  }
}
