package dev.delayq;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The messages that a delay queue gave up on. Each call goes once through those that were there
 * when it began, oldest first, and runs the filter on the caller's thread. A call that is cut short
 * loses nothing. While a call runs, other calls do not see the messages that it has already read.
 * To keep the order, a call that stops early still reads as far as any call before it, for up to 30
 * seconds.
 */
public interface ParkedMessages {

  /** Returns the oldest messages, at most {@code limit} (1 to 10,000), and leaves them parked. */
  default List<ParkedMessage> peek(int limit) {
    return peek(message -> true, limit);
  }

  /** Like {@link #peek(int)}, for the messages that match. */
  List<ParkedMessage> peek(Predicate<? super ParkedMessage> filter, int limit);

  /**
   * Sends the messages that match back to the queue that they came from, with their attempts
   * counted afresh, and returns how many. If it is cut short, some may be both sent and parked. One
   * with a {@linkplain ParkedMessage#dropReason drop reason} stays parked and is not counted.
   */
  long replay(Predicate<? super ParkedMessage> filter);

  /**
   * Like {@link #replay(Predicate)}, but sends what the edit makes of each message, as in {@code
   * message -> message.withBody(mended)}. The id and the key stay.
   *
   * @throws IllegalArgumentException if the edit gives a message another id or key, or a delay.
   *     That one and those after it stay parked.
   */
  long replay(Predicate<? super ParkedMessage> filter, UnaryOperator<Message> edit);

  /** Deletes the messages that match and returns how many. */
  long discard(Predicate<? super ParkedMessage> filter);
}
