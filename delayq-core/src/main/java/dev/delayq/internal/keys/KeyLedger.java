package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.Health;
import dev.delayq.PreparedCalls.Unsent;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.handle.Ledger;
import dev.delayq.internal.handle.ReceivedMessage;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.support.Futures;
import java.util.ArrayList;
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
  /** The keyed messages whose handler is this thread, whichever client it calls. */
  private static final ThreadLocal<List<KeyRecord.Claim>> HANDLED =
      ThreadLocal.withInitial(ArrayList::new);

  private final Client client;
  private final Supplier<KeyLog> log;
  private final List<Unsent> outboxes = new CopyOnWriteArrayList<>();
  private volatile boolean isUsed;

  /** The log is asked for only when needed, because that can open a connection. */
  public KeyLedger(Client client, Supplier<KeyLog> log) {
    this.client = client;
    this.log = log;
  }

  public KeyLog log() {
    isUsed = true;
    return log.get();
  }

  /** Returns the log if this client has met a key. */
  public Optional<KeyLog> logIfUsed() {
    return isUsed ? Optional.of(log()) : Optional.empty();
  }

  /** Returns the message of this key that the calling thread is handling. */
  static Optional<Token> beingHandled(String key) {
    return HANDLED.get().stream()
        .filter(claim -> claim.key().equals(key))
        .map(KeyRecord.Claim::token)
        .findAny();
  }

  public List<Health.Problem> problems() {
    int doubted = logIfUsed().flatMap(KeyLog::table).map(KeyTable::doubted).orElse(0);
    ResourceNames names = client.settings().names();
    return doubted == 0
        ? List.of()
        : List.of(
            new Health.Problem(
                Health.Kind.KEY_RECORDS_MISSING,
                "%s has lost records, so %s in %s may have been cancelled; replay or discard each, or cancel its key"
                    .formatted(
                        names.keys(),
                        doubted == 1 ? "a message" : doubted + " messages",
                        names.parked())));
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
  public Optional<Entry> entryOf(ReceivedMessage message) {
    DelayHeaders headers = message.headers();
    return headers
        .claim()
        .map(claim -> new Keyed(claim, headers.number(HeaderNames.CALL), message.content().id()));
  }

  private CompletableFuture<Verdict> ask(
      KeyRecord.Claim claim, OptionalLong number, Iterator<Unsent> rest) {
    if (!rest.hasNext()) {
      return log().verify(claim);
    }
    CompletableFuture<Optional<DropReason>> first = rest.next().dropReason(claim.key(), number);
    CompletableFuture<Verdict> answer = new CompletableFuture<>();
    Futures.whenDone(answer, (any, failure) -> first.cancel(false));
    Futures.whenDone(
        first,
        (reason, failure) -> {
          if (failure == null && reason.isPresent()) {
            answer.complete(new Verdict.Drop(reason.get()));
          } else if (!answer.isDone()) {
            CompletableFuture<Verdict> next = ask(claim, number, rest);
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
    public CompletableFuture<Verdict> check() {
      return ask(claim, call, outboxes.iterator());
    }

    @Override
    public Verdict start() {
      HANDLED.get().add(claim);
      return log().dropReason(claim).<Verdict>map(Verdict.Drop::new).orElse(Verdict.Plain.RUN);
    }

    @Override
    public void end() {
      HANDLED.get().remove(claim);
    }

    @Override
    public CompletableFuture<?> recordDropped() {
      return recordDone();
    }

    @Override
    public CompletableFuture<?> recordDoubt(long due, int attempt) {
      return append(new KeyRecord.Doubted(claim.token(), due, attempt, id, claim.key()));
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
    public CompletableFuture<?> recordPutOff(long due, int attempt) {
      return recordRetry(due, attempt);
    }

    @Override
    public CompletableFuture<?> recordParked(long due, int attempt) {
      return append(new KeyRecord.Status(KeyRecord.Event.PARKED, claim.token(), due, attempt, id));
    }
  }
}
