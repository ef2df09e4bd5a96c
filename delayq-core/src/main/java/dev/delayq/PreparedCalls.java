package dev.delayq;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Splits {@code schedule} and {@code cancel} into steps, so that they can follow a transaction. The
 * first checks the call with no I/O and turns it into bytes, which you keep. The others send them,
 * later and from any client with the same {@link #route}, of this release or a later one.
 *
 * <p>{@code delayq-jdbc} and the Spring starter are built on this. Use it yourself for another kind
 * of database. Futures behave as those of {@link DelayQueue#scheduleAsync(Message, Duration)}.
 */
@SuppressWarnings("exports") // Users need no JSpecify to compile against it.
public interface PreparedCalls {

  /** A {@code schedule} that has been checked and not sent. Its id and due time are final. */
  interface Schedule extends Scheduled {
    /** Returns the message's key, if it has one. */
    Optional<String> key();

    /** Returns what {@link PreparedCalls#begin} takes. */
    byte[] toBytes();
  }

  /**
   * A call that has its place among the calls on its key, and has had no effect yet. However late
   * its other steps reach the broker, it ends no message whose call began after it.
   */
  interface Turn {
    /**
     * Makes the call take effect.
     *
     * @param number what an {@link Unsent} is told of this call's message
     * @param left what is left of the delay, which is rounded up to the precision; null to work
     *     that out from the due time, by this machine's clock. A cancel ignores it.
     */
    CompletableFuture<Void> send(long number, @Nullable Duration left);

    /**
     * Stores the message, if there is one, but ends no other until {@link #commit}. A crash from
     * here on leaves a message too many, and never one too few.
     */
    CompletableFuture<Void> store(Duration left);

    /** Ends the key's earlier messages, after {@link #store}. Safe to repeat. */
    CompletableFuture<Void> commit();

    /**
     * Gives the call up, in place of {@link #send} or {@link #commit}. A stored message is dropped
     * if it has a key. Safe to repeat.
     */
    CompletableFuture<Void> abandon();
  }

  /** Knows of calls that are committed, and have not reached the broker. */
  interface Unsent {
    /**
     * Tells, without blocking, whether such a call ends a message that has fallen due. The message
     * and those behind it wait for the answer, which must not be a failure.
     *
     * @param number the one that the message was {@linkplain Turn#send sent} with, if any
     */
    CompletableFuture<Optional<DropReason>> dropReason(String key, OptionalLong number);
  }

  /**
   * Runs the {@link ClientBuilder#beforePublish} steps and the checks of {@link
   * DelayQueue#schedule(Message, Duration)}. The delay counts from now, by this machine's clock.
   */
  Schedule schedule(Message message, Duration delay);

  /** Like {@link #schedule}, for an instant; one that has passed means now. */
  Schedule scheduleAt(Message message, Instant dueAt);

  /** Like {@link #schedule}, for {@link DelayQueue#repeat}. It is due at its first occurrence. */
  Schedule repeat(Message message, String cron, ZoneId zone);

  /** Runs the checks of {@link DelayQueue#cancel}, and returns what {@link #begin} takes. */
  byte[] cancel(String key);

  /**
   * Names the settings that two clients must share to send each other's calls: the name and the
   * target.
   */
  String route();

  /**
   * Takes a prepared call's place in the order of its key.
   *
   * @param timeout how long this step and each later one may take, if that is less than the {@link
   *     ClientBuilder#publishTimeout}
   * @throws IllegalArgumentException if the bytes are not a prepared call, or this client's
   *     settings do not allow it
   */
  CompletableFuture<Turn> begin(byte[] call, Duration timeout);

  /**
   * Begins a prepared call and sends it, all within the timeout, after which nothing is sent or
   * resent. A message whose due time has passed, by this machine's clock, is delivered at once.
   *
   * @throws IllegalArgumentException as {@link #begin} does
   */
  CompletableFuture<Void> sendAsync(byte[] call, Duration timeout);

  /**
   * Has this client's consumers ask before they run a keyed message, until the action that this
   * returns is run.
   */
  Runnable consult(Unsent unsent);
}
