package dev.delayq.compat.second;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Leaves keyed messages in a stream that was made for some horizon, given in days. */
public final class KeysWithAHorizon implements Consumer<List<String>> {
  @Override
  public void accept(List<String> uriNameAndDays) {
    DelayQueue.Builder builder =
        DelayQueue.builder().uri(uriNameAndDays.get(0)).name(uriNameAndDays.get(1));
    try {
      // This file is also compiled against the present API, which lacks the method.
      DelayQueue.Builder.class
          .getMethod("keyHorizon", Duration.class)
          .invoke(builder, Duration.ofDays(Long.parseLong(uriNameAndDays.get(2))));
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
    try (DelayQueue queue = builder.build()) {
      for (String key : List.of("live", "cancelled", "cancelled later", "replaced")) {
        queue.schedule(Message.of(key).withKey(key), Duration.ofHours(2));
      }
      queue.cancel("cancelled");
      queue.schedule(Message.of("replacement").withKey("replaced"), Duration.ofHours(2));
    }
  }
}
