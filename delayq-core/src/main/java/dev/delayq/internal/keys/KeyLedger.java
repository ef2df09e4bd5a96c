package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.PreparedCalls.Unsent;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.handle.Ledger;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.support.Futures;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/**
 * Finds out whether a keyed message may run, and records what became of it. The outboxes are asked
 * before the key stream, since a call leaves an outbox only once it is in the stream.
 */
public final class KeyLedger implements Ledger {
  private final Client client;
  private final Supplier<KeyLog> log;
  private final List<Unsent> outboxes = new CopyOnWriteArrayList<>();

  /** The log is asked for only when needed, because that opens a connection. */
  public KeyLedger(Client client, Supplier<KeyLog> log) {
    this.client = client;
    this.log = log;
  }

  public KeyLog log() {
    return log.get();
  }

  public CompletableFuture<KeyRecord.Token> append(KeyRecord.Fact fact) {
    return log().append(fact, client.publishDeadline());
  }

  /** Returns the action that takes the outbox out again. */
  public Runnable consult(Unsent outbox) {
    outboxes.add(outbox);
    return () -> outboxes.remove(outbox);
  }

  @Override
  public Optional<Entry> entryOf(DelayHeaders headers, String id) {
    return headers.claim().map(claim -> new Keyed(claim, headers.number(HeaderNames.CALL), id));
  }

  private CompletableFuture<Optional<DropReason>> ask(
      KeyRecord.Claim claim, OptionalLong number, Iterator<Unsent> rest) {
    if (!rest.hasNext()) {
      return log().verify(claim);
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

  private final class Keyed implements Entry {
    private final KeyRecord.Claim claim;
    private final OptionalLong call;
    private final String id;

    Keyed(KeyRecord.Claim claim, OptionalLong call, String id) {
      this.claim = claim;
      this.call = call;
      this.id = id;
    }

    @Override
    public CompletableFuture<Optional<DropReason>> check() {
      return ask(claim, call, outboxes.iterator());
    }

    @Override
    public Optional<DropReason> dropReason() {
      return log().dropReason(claim);
    }

    @Override
    public CompletableFuture<?> recordDone() {
      return append(new KeyRecord.Done(claim.token()));
    }

    @Override
    public CompletableFuture<?> recordRetry(long due, int attempt) {
      return append(new KeyRecord.Status(KeyRecord.Event.RETRIED, claim.token(), due, attempt, id));
    }

    @Override
    public CompletableFuture<?> recordParked(long due, int attempt) {
      return append(new KeyRecord.Status(KeyRecord.Event.PARKED, claim.token(), due, attempt, id));
    }
  }
}
