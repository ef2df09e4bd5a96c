package dev.delayq.internal.layout;

import dev.delayq.Message;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which delay applies: the message's one, or the queue's TTL if that is lower. */
public final class DelayRule {

  private DelayRule() {}

  /** Returns the message's own timing, or the queue's TTL if that is lower or it has none. */
  public static Timing capped(@Nullable Timing own, @Nullable Duration queueTtl, long now) {
    if (queueTtl == null) {
      if (own == null) {
        throw new IllegalArgumentException(
            "the message has no delay; pass a Duration, set its Expiration, or give the builder a"
                + " queueTtl");
      }
      return own;
    }
    Timing longest = Timing.after(queueTtl);
    return own != null && own.delayAt(now) <= longest.delayAt(now) ? own : longest;
  }

  /** Returns the one timing that the call or the message asks for, if any. */
  public static @Nullable Timing own(Message message, @Nullable Timing argument) {
    if (message.expiration().isEmpty() && message.delayHeader().isEmpty()) {
      return argument;
    }
    Map<String, Timing> asked = new LinkedHashMap<>();
    if (argument != null) {
      asked.put("the argument", argument);
    }
    message
        .expiration()
        .ifPresent(
            text ->
                asked.put(
                    "Expiration " + Text.quote(text), new Timing.After(Long.parseLong(text))));
    message
        .delayHeader()
        // The plugin negates the header on delivery, and a delay that is over contradicts no other.
        .filter(delay -> argument == null || !delay.isZero())
        .ifPresent(delay -> asked.put("x-delay " + delay.toMillis(), Timing.after(delay)));
    if (asked.size() > 1) {
      throw new IllegalArgumentException(
          "the message has more than one delay: "
              + String.join(" and ", asked.keySet())
              + "; give only one (Message.withoutDelay removes those that a message carries)");
    }
    return asked.values().iterator().next();
  }
}
