package dev.delayq.inspect.broker;

import dev.delayq.DelayQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a delay queue's messages wait and arrive, as the values of the layout flags. */
public record RecordedLayout(
    @Nullable String targetQueue,
    @Nullable String targetExchange,
    @Nullable String singleWaitQueue) {
  public static final RecordedLayout DEFAULT = new RecordedLayout(null, null, null);

  public DelayQueue.Builder builder(String name) {
    DelayQueue.Builder builder = DelayQueue.builder().name(name);
    Optional.ofNullable(targetQueue).ifPresent(builder::targetQueue);
    Optional.ofNullable(targetExchange).ifPresent(builder::targetExchange);
    Optional.ofNullable(singleWaitQueue).ifPresent(builder::singleWaitQueue);
    return builder;
  }

  /** Tells whether the target is the queue that delayq declares under the delay queue's name. */
  public boolean ownsTarget() {
    return targetQueue == null && targetExchange == null;
  }

  /** Tells whether it involves a queue whose name does not follow from the delay queue's. */
  public boolean namesAQueue() {
    return targetQueue != null || singleWaitQueue != null;
  }

  /** Writes the flags as a POSIX shell takes them. Empty for the default layout. */
  public String flags() {
    List<String> flags = new ArrayList<>();
    add(flags, "--target-queue", targetQueue);
    add(flags, "--target-exchange", targetExchange);
    add(flags, "--single-wait-queue", singleWaitQueue);
    return String.join(" ", flags);
  }

  private static void add(List<String> flags, String flag, @Nullable String name) {
    if (name != null) {
      boolean plain = name.matches("\\w[\\w.:/-]*");
      flags.add(flag + (plain ? " " + name : "='" + name.replace("'", "'\\''") + "'"));
    }
  }
}
