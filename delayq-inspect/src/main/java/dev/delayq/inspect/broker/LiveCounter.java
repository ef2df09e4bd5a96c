package dev.delayq.inspect.broker;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.inspect.support.Failure;
import dev.delayq.internal.format.ResourceNames;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Brings a listing up to date over AMQP, as far as a short time allows, so that what someone has
 * just done shows at once. The other queues keep the counts of their statistics.
 */
public final class LiveCounter implements AutoCloseable {
  private static final Duration TIME_TO_COUNT = Duration.ofMillis(300);
  private static final Pattern WAIT_QUEUE = Pattern.compile(".+" + ResourceNames.WAIT_SUFFIX);

  private final BrokerAddress address;
  private @Nullable PlainConnection connection;
  private boolean closed;

  public LiveCounter(BrokerAddress address) {
    this.address = address;
  }

  /** Throws unless the broker answers, and is the one that the management API speaks for. */
  public synchronized void requireCluster(String cluster) {
    if (!connection().clusterName().equals(cluster)) {
      throw Failure.of(
          Reason.REFUSED,
          "The management API belongs to another cluster, \"%s\"; see --management-uri."
              .formatted(cluster));
    }
  }

  public synchronized Listing count(Census census) {
    PlainConnection open = connection();
    Map<String, Depth> counted = new HashMap<>();
    List<String> queues = mostUrgentFirst(census);
    long start = System.nanoTime();
    try {
      for (String queue : queues) {
        if (System.nanoTime() - start > TIME_TO_COUNT.toNanos()) {
          break;
        }
        counted.put(queue, open.depth(queue, Depth.UNKNOWN));
      }
    } catch (DelayQueueException failure) {
      // The statistics will do, and each further refusal would be a line in the broker's log.
      if (failure.reason() == Reason.UNREACHABLE) {
        open.close();
        connection = null;
      }
    }
    return Listing.of(census, queue -> counted.getOrDefault(queue, census.depth(queue)));
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (connection != null) {
      connection.close();
    }
  }

  /** Pause markers come first, and the many wait queues last. */
  private static List<String> mostUrgentFirst(Census census) {
    Set<String> needed = new LinkedHashSet<>();
    var unused =
        Listing.of(
            census,
            queue -> {
              needed.add(queue);
              return Depth.UNKNOWN;
            });
    return needed.stream()
        .sorted(
            Comparator.comparing((String queue) -> !queue.contains(".paused/"))
                .thenComparing(queue -> WAIT_QUEUE.matcher(queue).matches()))
        .toList();
  }

  private PlainConnection connection() {
    if (closed) {
      throw Failure.of(Reason.CLOSED, "The connection to " + address + " has been closed");
    } else if (connection == null || !connection.isOpen()) {
      connection = new PlainConnection(address, "console");
    }
    return connection;
  }
}
