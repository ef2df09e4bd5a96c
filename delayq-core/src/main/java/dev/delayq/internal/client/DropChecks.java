package dev.delayq.internal.client;

import dev.delayq.DropReason;
import dev.delayq.PreparedCalls.Unsent;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.spi.Transport;
import dev.delayq.internal.support.Futures;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Finds out whether a keyed message may run. The outboxes are asked before the key stream, since a
 * call leaves an outbox only once it is in the stream.
 */
final class DropChecks {
  private final Transport transport;
  private final List<Unsent> outboxes = new CopyOnWriteArrayList<>();

  DropChecks(Transport transport) {
    this.transport = transport;
  }

  Runnable add(Unsent outbox) {
    outboxes.add(outbox);
    return () -> outboxes.remove(outbox);
  }

  /** Cancelling the answer withdraws the question. */
  CompletableFuture<Optional<DropReason>> ask(KeyRecord.Claim claim, OptionalLong number) {
    return ask(claim, number, outboxes.iterator());
  }

  private CompletableFuture<Optional<DropReason>> ask(
      KeyRecord.Claim claim, OptionalLong number, Iterator<Unsent> rest) {
    if (!rest.hasNext()) {
      return transport.keys().verify(claim);
    }
    CompletableFuture<Optional<DropReason>> first = rest.next().dropReason(claim.key(), number);
    CompletableFuture<Optional<DropReason>> answer = new CompletableFuture<>();
    Futures.whenDone(answer, (any, failure) -> first.cancel(false));
    Futures.whenDone(
        first,
        (reason, failure) -> {
          if (failure == null && reason.isPresent()) {
            answer.complete(reason);
          } else if (!answer.isDone()) {
            CompletableFuture<Optional<DropReason>> next = ask(claim, number, rest);
            Futures.whenDone(answer, (any, ended) -> next.cancel(false));
            var unused = next.thenAccept(answer::complete);
          }
        });
    return answer;
  }
}
