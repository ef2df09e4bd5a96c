package dev.delayq.inspect;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.Permissions;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Clients that do what an application's would, each with connections of its own. */
final class ActingClients implements AutoCloseable {
  private static final int ACTIONS_AT_ONCE = 8;
  private static final int MAX_IDLE = 2;

  /**
   * Short, since such a client consumes strays and can bring back a delay queue that is deleted.
   */
  private static final Duration IDLE_TIME = Duration.ofSeconds(30);

  /** The first action may have to load all the keys. */
  private static final Duration TIME_TO_ACT = Duration.ofMinutes(5);

  private final Semaphore actions = new Semaphore(ACTIONS_AT_ONCE);
  private final ClientPool declaring;
  private final ClientPool provisioned;

  ActingClients(String uri) {
    Function<Recipe, DelayQueue.Builder> builder =
        recipe -> recipe.builder().uri(uri).publishTimeout(TIME_TO_ACT);
    declaring = new ClientPool(MAX_IDLE, IDLE_TIME, recipe -> builder.apply(recipe).build());
    provisioned =
        new ClientPool(
            MAX_IDLE,
            IDLE_TIME,
            recipe -> builder.apply(recipe).provisionedUpTo(DelayText.MAX_DELAY).build());
  }

  <T extends @Nullable Object> T lend(KnownQueue queue, Function<DelayQueue, T> action) {
    if (!actions.tryAcquire()) {
      throw Failure.of(
          Reason.NOT_SENT,
          "Nothing was done, because " + ACTIONS_AT_ONCE + " other actions are under way");
    }
    try {
      Function<DelayQueue, T> call = client -> action.apply(Outages.requireNone(client));
      Supplier<T> withWhatExists = () -> provisioned.lend(queue.toAct(), call);
      return queue.mayDeclare()
          ? Permissions.orIfRefused(() -> declaring.lend(queue.toAct(), call), withWhatExists)
          : withWhatExists.get();
    } finally {
      actions.release();
    }
  }

  void retain(Set<String> names) {
    declaring.retain(names);
    provisioned.retain(names);
  }

  @Override
  public void close() {
    declaring.close();
    provisioned.close();
  }
}
