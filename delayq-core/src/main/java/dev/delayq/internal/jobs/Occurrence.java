package dev.delayq.internal.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.DelayQueueException;
import dev.delayq.DropReason;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.StoredCall;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.handle.Ledger;
import dev.delayq.internal.handle.ReceivedMessage;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.Found;
import dev.delayq.internal.keys.KeyLedger;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.keys.Repetition;
import dev.delayq.internal.schedule.Request;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Futures;
import dev.delayq.internal.support.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The ledger's entry for a timer, or for a retry of its run. A run takes its key's lock in the key
 * stream, so no two overlap, and a second copy of a timer finds its occurrence gone. The next
 * occurrence is recorded once the first attempt has an outcome, whatever that is.
 */
final class Occurrence implements Ledger.Entry {
  private static final Logger LOG = LoggerFactory.getLogger(Occurrence.class);

  /** Keeps a timer from circling where the broker's clock is a little ahead of ours. */
  private static final long SHORTEST_FURTHER_WAIT_MILLIS = 100;

  /** What the occurrences of one consumer share. */
  record Context(Series series, Runs runs, boolean mayOverlap) {}

  /** What the table says once the lock has been asked for. */
  private record Look(
      Verdict verdict, boolean hasLock, @Nullable Repetition repetition, boolean isKeysMessage) {}

  /** What to record after the attempt, and the timer to send then. */
  private record Sequel(List<KeyRecord.Fact> records, @Nullable Request timer) {
    static final Sequel NONE = new Sequel(List.of(), null);
  }

  private final Context context;
  private final Series series;
  private final KeyLedger ledger;
  private final ReceivedMessage message;
  private final String key;
  private final long occurrence;
  private final boolean isTimer;

  /** Both are null for a job's retry, which nothing withdraws. */
  private final KeyRecord.@Nullable Claim claim;

  private final Ledger.@Nullable Entry keyed;
  private volatile @Nullable Token lock;
  private volatile Sequel sequel;

  /** The schedule's latest message, which may be newer than its timer. */
  private volatile @Nullable String latestMessage;

  private boolean hasStarted;

  Occurrence(Context context, ReceivedMessage message, String key, long occurrence) {
    this.context = context;
    this.series = context.series();
    this.ledger = series.scheduler().ledger();
    this.message = message;
    this.key = key;
    this.occurrence = occurrence;
    this.claim = message.headers().claim().orElse(null);
    this.keyed = ledger.entryOf(message).orElse(null);
    this.isTimer = claim != null && !message.headers().hasBeenTried();
    // For one that is parked without having started, as poison is.
    this.sequel =
        claim == null
            ? Sequel.NONE
            : new Sequel(List.of(new KeyRecord.Next(claim.token(), occurrence + 1, false)), null);
  }

  @Override
  public ReceivedMessage asRun(ReceivedMessage received) {
    if (series instanceof RecurringJob job) {
      DelayHeaders headers =
          received.headers().withoutClaim().with(HeaderNames.OCCURRENCE, occurrence);
      return new ReceivedMessage(
          received.inbound(),
          claim == null ? received.content() : job.runOf(occurrence),
          headers,
          received.arrivedAt());
    }
    String latest = latestMessage;
    UserMessage content = latest == null ? baseMessage() : StoredCall.decode(latest);
    return new ReceivedMessage(
        received.inbound(),
        withId(content, content.id() + suffix()),
        received.headers(),
        received.arrivedAt());
  }

  @Override
  public CompletableFuture<Verdict> check() {
    return keyed == null
        ? completedFuture(Verdict.Plain.RUN)
        : Futures.map(keyed.check(), verdict -> judge(verdict, knownRepetition()));
  }

  @Override
  public Verdict start() {
    hasStarted = true;
    context.runs().add(key);
    try {
      Series.Time time = series.time();
      // Not only a timer: one that was parked on its way can be replayed before its time.
      if (occurrence > time.now()) {
        return new Verdict.Later(
            Math.min(
                Math.max(SHORTEST_FURTHER_WAIT_MILLIS, occurrence - time.now()),
                Series.LONGEST_WAIT.toMillis()));
      } else if (context.mayOverlap() && !isTimer && (claim == null || knownRepetition() != null)) {
        sequel = Sequel.NONE;
        return Verdict.Plain.RUN;
      }
      return startWithLock(time);
    } catch (DelayQueueException | IllegalStateException unreachableOrClosed) {
      LOG.debug("A run of {} could not start", Text.quote(key), unreachableOrClosed);
      var unused = unlock();
      return Verdict.Plain.BUSY;
    }
  }

  @Override
  public void end() {
    if (hasStarted) {
      context.runs().remove(key);
    }
  }

  @Override
  public CompletableFuture<?> recordDone() {
    Sequel planned = sequel;
    List<CompletableFuture<?>> appended = new ArrayList<>();
    planned.records().forEach(record -> appended.add(ledger.append(record)));
    appended.add(unlock());
    CompletableFuture<?> recorded =
        CompletableFuture.allOf(appended.toArray(CompletableFuture<?>[]::new));
    Request timer = planned.timer();
    return timer == null
        ? recorded
        : recorded.thenCompose(all -> series.send(timer, requireNonNull(claim).token()));
  }

  @Override
  public CompletableFuture<?> recordRetry(long due, int attempt) {
    return recordDone();
  }

  @Override
  public CompletableFuture<?> recordPutOff(long due, int attempt) {
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> recordParked(long due, int attempt) {
    return recordDone();
  }

  @Override
  public CompletableFuture<?> recordDropped() {
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> recordDoubt(long due, int attempt) {
    return requireNonNull(keyed).recordDoubt(due, attempt);
  }

  private Verdict startWithLock(Series.Time time) {
    Deadline deadline = series.scheduler().context().client().publishDeadline();
    KeyLog log = ledger.log();
    Token asked =
        Futures.await(
            log.append(new KeyRecord.Lock(key), deadline), deadline, "append to the key stream");
    lock = asked;
    Look look =
        Futures.await(log.lookUp(table -> look(table, asked)), deadline, "read the key stream");
    Verdict verdict = judge(look.verdict(), look.repetition());
    if (verdict != Verdict.Plain.RUN || !look.hasLock()) {
      var unused = unlock();
      return verdict == Verdict.Plain.RUN ? Verdict.Plain.BUSY : verdict;
    }
    latestMessage = isTimer && look.repetition() != null ? look.repetition().message() : null;
    sequel = claim == null ? Sequel.NONE : plan(claim.token(), look, time);
    return context.mayOverlap() && isTimer ? Verdict.Plain.HAND_ON : Verdict.Plain.RUN;
  }

  private Look look(KeyTable table, Token asked) {
    boolean hasLock = table.lockOf(key).filter(asked::equals).isPresent();
    return claim == null
        ? new Look(Verdict.Plain.RUN, hasLock, null, false)
        : new Look(
            table.verdict(claim),
            hasLock,
            table.repetition(claim.token()).orElse(null),
            table.find(key, 0).stream().map(Found::token).allMatch(claim.token()::equals));
  }

  /** Listeners hear neither of a job's timers, nor of a timer too many. */
  private Verdict judge(Verdict ofItsKey, @Nullable Repetition repetition) {
    boolean isPast =
        isTimer
            && (repetition != null
                ? occurrence < repetition.due()
                : ofItsKey.equals(new Verdict.Drop(DropReason.DUPLICATE)));
    return isPast || (ofItsKey instanceof Verdict.Drop && series instanceof RecurringJob)
        ? Verdict.Plain.SKIP
        : ofItsKey;
  }

  private Sequel plan(Token open, Look look, Series.Time time) {
    List<KeyRecord.Fact> records = new ArrayList<>();
    Repetition repetition = look.repetition();
    if (repetition == null && !look.isKeysMessage()) {
      return new Sequel(List.of(new KeyRecord.Done(open)), null);
    } else if (repetition == null) {
      // Its records were lost and it has been replayed, or it is a timer of an earlier release.
      String rule =
          series instanceof RecurringJob job
              ? job.rule()
              : message.headers().text(HeaderNames.RULE).orElse("");
      repetition = new Repetition(rule, StoredCall.encode(baseMessage()), occurrence, true, 0);
      records.add(new KeyRecord.Repeats(open, occurrence, rule, repetition.message()));
    } else if (occurrence < repetition.due()) {
      return Sequel.NONE;
    }
    long latest = Math.max(occurrence, time.now());
    Optional<JobTimer> next = following(repetition.rule(), latest);
    long due = next.map(timer -> timer.occurrence().toEpochMilli()).orElse(latest + 1);
    records.add(new KeyRecord.Next(open, due, next.isPresent()));
    return new Sequel(
        records,
        next.isEmpty()
            ? null
            : series.timer(key, repetition, due, next.get().after().toEpochMilli(), time));
  }

  /**
   * This run stands for the occurrences that have passed. With no answer, the {@link Watch} asks.
   */
  private Optional<JobTimer> following(String rule, long latest) {
    try {
      return series
          .recurrenceOf(rule)
          .map(
              recurrence -> {
                long after = occurrence;
                long due = Recurrences.first(recurrence, after);
                if (due <= latest) {
                  after = latest;
                  due = Recurrences.first(recurrence, after);
                }
                return new JobTimer(Instant.ofEpochMilli(due), Instant.ofEpochMilli(after));
              });
    } catch (RuntimeException | Error failure) {
      LOG.warn(
          "The rule of {} failed; it will be asked again", Text.quote(key), Text.forLog(failure));
      return Optional.empty();
    }
  }

  private CompletableFuture<?> unlock() {
    Token held = lock;
    return held == null ? completedFuture(true) : ledger.append(new KeyRecord.Unlock(held, key));
  }

  private @Nullable Repetition knownRepetition() {
    return claim == null
        ? null
        : ledger
            .log()
            .table()
            .flatMap(table -> table.repetition(requireNonNull(claim).token()))
            .orElse(null);
  }

  private String suffix() {
    return "@" + Instant.ofEpochMilli(occurrence);
  }

  private UserMessage baseMessage() {
    String id = message.content().id();
    return withId(
        message.content(),
        id.endsWith(suffix()) ? id.substring(0, id.length() - suffix().length()) : id);
  }

  private static UserMessage withId(UserMessage content, String id) {
    return content.with(content.properties().builder().messageId(id));
  }
}
