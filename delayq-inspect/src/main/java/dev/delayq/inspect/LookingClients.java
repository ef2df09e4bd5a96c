package dev.delayq.inspect;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.inspect.support.DelayText;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Clients that declare nothing, on one set of connections. */
final class LookingClients implements AutoCloseable {
  private static final int MAX_IDLE = 256;
  private static final Duration IDLE_TIME = Duration.ofMinutes(15);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final String uri;
  private final Recent<DelayClient> host = new Recent<>(this::connect);
  private final ClientPool pool = new ClientPool(MAX_IDLE, IDLE_TIME, this::open);
  private @Nullable DelayClient connected;
  private boolean closed;

  LookingClients(String uri) {
    this.uri = uri;
  }

  <T extends @Nullable Object> T lend(KnownQueue queue, Function<DelayQueue, T> question) {
    Outages.requireNone(host().health());
    return pool.lend(queue.toLook(), question);
  }

  void retain(Set<String> names) {
    pool.retain(names);
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (connected != null) {
      connected.close(Duration.ZERO);
    }
    pool.close();
  }

  private DelayQueue open(Recipe recipe) {
    try {
      return host().queue(recipe.builder().ownWaitQueues());
    } catch (IllegalStateException nameIsTaken) {
      // The host has one client for a name, and that of an earlier recipe is still in use.
      return recipe
          .builder()
          .uri(uri)
          .provisionedUpTo(DelayText.MAX_DELAY)
          .publishTimeout(TIMEOUT)
          .build();
    }
  }

  private DelayClient host() {
    return host.get(DelayText.MAX_DELAY);
  }

  private synchronized DelayClient connect() {
    if (closed) {
      throw ClientPool.closedFailure();
    }
    connected =
        DelayClient.builder()
            .uri(uri)
            .name("console")
            .provisionedUpTo(DelayText.MAX_DELAY)
            .publishTimeout(TIMEOUT)
            .build();
    return connected;
  }
}
