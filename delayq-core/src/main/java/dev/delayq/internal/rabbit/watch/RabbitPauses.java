package dev.delayq.internal.rabbit.watch;

import dev.delayq.DelayQueueException;
import dev.delayq.Message;
import dev.delayq.internal.broker.Pauses;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.PauseMarker;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.support.Backoff;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills, purges and reads {@link PauseMarker}s. */
public final class RabbitPauses implements Pauses {
  private static final Logger LOG = LoggerFactory.getLogger(RabbitPauses.class);
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

  /**
   * The broker logs each look that misses, and one at a queue with no leader can cost the
   * connection.
   */
  private static final Backoff AFTER_A_MISS = new Backoff(BETWEEN_LOOKS, Duration.ofMinutes(1));

  private final Poller poller;
  private final Transport transport;
  private final Duration publishTimeout;
  private final @Nullable TopologyManager declarer;

  /** The declarer is null for a client that may declare nothing. */
  public RabbitPauses(
      Poller poller,
      Transport transport,
      Duration publishTimeout,
      @Nullable TopologyManager declarer) {
    this.poller = poller;
    this.transport = transport;
    this.publishTimeout = publishTimeout;
    this.declarer = declarer;
  }

  @Override
  public boolean isPaused(PublishRoute marker) {
    return patiently(rpc -> read(marker, readerOf(marker), rpc)).orElse(false);
  }

  @Override
  public void pause(PublishRoute marker) {
    if (isPaused(marker)) {
      return;
    }
    Deadline deadline = Deadline.after(publishTimeout);
    CompletableFuture<?>[] sent =
        Stream.generate(() -> UserMessage.of(Message.of(new byte[0])))
            .limit(PauseMarker.MESSAGES)
            .map(
                empty ->
                    transport.publish(
                        new OutboundMessage(empty, null, marker, null, null), deadline))
            .toArray(CompletableFuture<?>[]::new);
    var unused =
        Futures.await(
            CompletableFuture.allOf(sent),
            Deadline.after(publishTimeout.plus(BETWEEN_LOOKS)),
            "store the pause");
  }

  @Override
  public void resume(PublishRoute marker) {
    transport.administration().purge(List.of(marker.target()));
  }

  @Override
  public void watch(PublishRoute marker, Watcher watcher) {
    Watch watch = new Watch(marker, watcher);
    poller.add(transport.isLazy() ? Duration.ZERO : patiently(watch::look), watch);
  }

  private Optional<Boolean> read(PublishRoute marker, MarkerReader reader, RpcChannel rpc) {
    if (declarer != null && rpc.cannotLookUp(marker.target())) {
      declarer.declareNow(marker.needs(), false);
    }
    return reader.read(rpc);
  }

  private MarkerReader readerOf(PublishRoute marker) {
    return new MarkerReader(marker.target(), poller.connection().timeouts().request());
  }

  /**
   * Tries again for a while: a marker that another client is still creating costs the connection.
   */
  private <T> T patiently(Function<RpcChannel, T> look) {
    Deadline deadline = Deadline.after(poller.connection().timeouts().request());
    RpcChannel rpc = new RpcChannel(poller.connection());
    try {
      for (int tries = 1; ; tries++) {
        try {
          return look.apply(rpc);
        } catch (DelayQueueException failure) {
          if (!Failures.isWorthAnotherTry(failure, deadline)) {
            throw failure;
          }
          LockSupport.parkNanos(
              Math.min(AFTER_A_MISS.after(tries).toNanos(), deadline.remainingNanos()));
        }
      }
    } finally {
      rpc.giveBack();
    }
  }

  private final class Watch implements Poller.Look {
    final PublishRoute marker;
    final Watcher watcher;
    final MarkerReader reader;
    int failures;
    int absences;

    Watch(PublishRoute marker, Watcher watcher) {
      this.marker = marker;
      this.watcher = watcher;
      this.reader = readerOf(marker);
    }

    @Override
    public @Nullable Duration take(RpcChannel rpc) {
      try {
        return watcher.isWanted() ? look(rpc) : null;
      } catch (DelayQueueException failure) {
        watcher.failed(String.valueOf(failure.getMessage()));
        return AFTER_A_MISS.after(++failures);
      }
    }

    /** Returns the pause until the next look. */
    Duration look(RpcChannel rpc) {
      Optional<Boolean> isPaused = read(marker, reader, rpc);
      failures = 0;
      absences = isPaused.isPresent() ? 0 : absences + 1;
      watcher.seen(isPaused.orElse(false));
      if (absences > 0 && watcher.isWanted()) {
        declare();
      }
      return AFTER_A_MISS.after(absences);
    }

    /** Consuming goes on without a marker, as it did before anyone could pause it. */
    private void declare() {
      String remedy = "Import its definitions(...) again.";
      try {
        if (declarer != null) {
          declarer.declareNow(marker.needs(), absences > 1);
          return;
        }
      } catch (DelayQueueException failure) {
        remedy = String.valueOf(failure.getMessage());
      }
      if (absences == 1) {
        LOG.warn(
            "A consumer cannot read {}, so it would not see a pause in time. {}",
            marker.target(),
            remedy);
      }
    }
  }
}
