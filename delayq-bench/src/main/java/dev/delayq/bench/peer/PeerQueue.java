package dev.delayq.bench.peer;

import dev.delayq.History;
import dev.delayq.bench.measure.TestMessage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One peer's delay queue, made for a {@link DelayPlan}. {@code close()} deletes the queue. */
public interface PeerQueue extends Closeable {
  int MAX_UNCONFIRMED = 10_000;
  int PREFETCH = 500;

  /** One thread's way to send a message and wait until it is stored. */
  interface BlockingSender extends Closeable {
    void send(TestMessage message, long delayMillis) throws Exception;

    @Override
    default void close() throws IOException {}
  }

  /**
   * Creates the queues or tables that the plan needs, so that no measurement includes that time.
   */
  void declare() throws Exception;

  /** Blocks only while too many sends are unconfirmed. Called from one thread at a time. */
  CompletableFuture<?> send(TestMessage message, long delayMillis) throws Exception;

  default CompletableFuture<?> sendAt(TestMessage message, long epochMillis) throws Exception {
    return send(message, Math.max(0, epochMillis - System.currentTimeMillis()));
  }

  BlockingSender blockingSender() throws IOException;

  /** Hands each due body to the handler until the result is closed. */
  Closeable consume(Consumer<byte[]> handler) throws IOException;

  /** Asks the server how many messages are not yet due. */
  long waiting() throws Exception;

  /** Returns what the peer has recorded of its messages, if it records anything. */
  default Optional<History> history() {
    return Optional.empty();
  }

  /** Removes the messages that are not yet due. */
  void purge() throws Exception;
}
