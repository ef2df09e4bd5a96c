package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.Rule;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyEntry.Stage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The keyed messages that have not ended, going by a run of the key stream that has no gap. A
 * message that it lacks has ended if its open record was seen, and is in doubt if not. So a table
 * that began anywhere gives no wrong verdict. Thread-safe.
 */
public final class KeyTable {

  /** What a writer that has opened a key is to do, if it wants to replace nothing. */
  public enum Turn {
    PUBLISH,
    /** An earlier open is neither committed nor abandoned. */
    WAIT,
    /** Another message is pending, or was since the open. */
    TAKEN,
    /** The open has been cancelled, replaced or lost. */
    START_AGAIN
  }

  /** A lock, with the latest record of its holder, which moves on for as long as that lives. */
  public record Held(String key, Token lock, long heard) {}

  /**
   * The latest messages that ended, and the jobs that are cancelled.
   *
   * @param sample some of the messages that had not ended
   * @param pending how many those were in all
   */
  public record Ends(
      Map<Token, DropReason> messages, Set<String> jobs, List<Token> sample, int pending) {}

  private static final int SAMPLED = 1_000;

  private final KeyState state;
  private final KeyEntries entries;

  /** Starts with no knowledge. */
  public KeyTable() {
    this(new KeyState());
  }

  KeyTable(KeyState state) {
    this.state = state;
    this.entries = state.entries;
  }

  /** Takes in the next record of the stream. One that was seen before is a resend, and ignored. */
  public synchronized void apply(KeyRecord record, long now) {
    state.apply(record, now);
  }

  public synchronized void forgetExpired(long now) {
    state.forgetExpired(now);
  }

  /** Tells whether this record, or a later one of its writer, has been read. */
  public synchronized boolean hasRead(Token token) {
    KeyWriterState writer = entries.writers.get(token.writer());
    return writer != null && token.sequence() <= writer.last;
  }

  /** A drop is final. The other verdicts hold only if all earlier records have been read. */
  public synchronized Verdict verdict(KeyRecord.Claim claim) {
    Token token = claim.token();
    DropReason reason = state.ends.get(token);
    if (reason != null) {
      return new Verdict.Drop(reason);
    }
    KeyEntry entry = entries.of(token);
    if (entry != null) {
      return entry.stage == Stage.DOUBTED ? Verdict.Plain.IN_DOUBT : Verdict.Plain.RUN;
    }
    KeyWriterState writer = entries.writers.get(token.writer());
    if (writer == null || !writer.hasSeen(token.sequence())) {
      return Verdict.Plain.IN_DOUBT;
    }
    return new Verdict.Drop(
        entries.of(claim.key()).anyMatch(KeyEntry::isStored)
            ? DropReason.REPLACED
            : DropReason.CANCELLED);
  }

  public synchronized Optional<Found> find(String key, long now) {
    return entries.of(key).filter(KeyEntry::isStored).findFirst().map(entry -> found(entry, now));
  }

  /** Returns the soonest first, and last those whose due time is not known. */
  public synchronized List<Found> list(String prefix, int limit, long now) {
    return soonest(entries.newest(), prefix, limit, now);
  }

  /** Like {@link #list}, for the messages that repeat. */
  public synchronized List<Found> listRepeating(String prefix, int limit, long now) {
    return soonest(
        entries.repeating().stream().filter(KeyEntry::isStored).toList(), prefix, limit, now);
  }

  /**
   * Counts those that neither repeat nor are parked, between ascending bounds of their due times.
   */
  public synchronized List<Long> count(long[] bounds) {
    long[] counts = new long[bounds.length + 1];
    for (KeyEntry newest : entries.newest()) {
      KeyEntry entry = storedOf(newest);
      if (entry != null && entry.repetition == null && !entry.isParked()) {
        int place = Arrays.binarySearch(bounds, entry.nextDue());
        counts[place < 0 ? -place - 1 : place + 1]++;
      }
    }
    return Arrays.stream(counts).boxed().toList();
  }

  /** Returns the repeating messages whose time has come, by key. */
  public synchronized List<Found> dueRepeating(long now) {
    return entries.repeating().stream()
        .filter(entry -> entry.isStored() && entry.nextDue() <= now)
        .sorted()
        .map(entry -> found(entry, now))
        .toList();
  }

  /** Returns when the next of the others is due. */
  public synchronized long nextRepeating(long now) {
    return entries.repeating().stream()
        .mapToLong(KeyEntry::nextDue)
        .filter(due -> due > now)
        .min()
        .orElse(Rule.NEVER);
  }

  /** Returns the keys that have a message, also if it is not known to be stored. */
  public synchronized List<String> keys(String prefix) {
    KeyEntry start = KeyEntry.probe(prefix);
    return entries.newest().stream()
        .filter(entry -> entry.keyStartsWith(start))
        .map(KeyEntry::key)
        .toList();
  }

  /** A parked message is not in the way, and neither is the one that the caller takes for lost. */
  public synchronized Turn turn(Token open, @Nullable Token lost) {
    KeyEntry own = entries.of(open);
    if (own == null) {
      return Turn.START_AGAIN;
    }
    List<KeyEntry> earlier = KeyEntries.olderThan(own);
    if (own.stage == Stage.OVERTAKEN
        || earlier.stream()
            .filter(KeyEntry::isStored)
            .limit(1)
            .anyMatch(each -> each.stage == Stage.STORED && !each.token().equals(lost))) {
      return Turn.TAKEN;
    }
    return earlier.stream().anyMatch(KeyEntry::isOpen) ? Turn.WAIT : Turn.PUBLISH;
  }

  /**
   * Returns the oldest open that this one waits for. If that is another writer's, so are all of
   * that writer's, since they fail together in a crash.
   */
  public synchronized List<Token> rivals(Token open) {
    List<Token> rivals =
        KeyEntries.from(entries.of(open))
            .skip(1)
            .filter(KeyEntry::isOpen)
            .map(KeyEntry::token)
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.reverse(rivals);
    return rivals.stream()
        .filter(each -> each.writer().equals(rivals.get(0).writer()))
        .filter(each -> each.equals(rivals.get(0)) || !each.writer().equals(open.writer()))
        .toList();
  }

  public synchronized Optional<Repetition> repetition(Token open) {
    return Optional.ofNullable(entries.of(open)).map(entry -> entry.repetition);
  }

  /** Tells whether this job's key has been cancelled, and not scheduled since. */
  public synchronized boolean isCancelledJob(String key) {
    return state.cancelledJobs.contains(key);
  }

  public synchronized Optional<Token> lockOf(String key) {
    return Optional.ofNullable(state.locks.get(key));
  }

  public synchronized List<Held> locks() {
    return state.locks.entrySet().stream()
        .map(
            lock ->
                new Held(
                    lock.getKey(), lock.getValue(), entries.writer(lock.getValue().writer()).last))
        .toList();
  }

  public synchronized boolean hasRepeating() {
    return !entries.repeating().isEmpty() || !state.locks.isEmpty();
  }

  /** Returns how many messages it has. */
  public synchronized int size() {
    return entries.size();
  }

  /** Returns how many of them are parked because their records were missing. */
  public synchronized int doubted() {
    return entries.doubted();
  }

  /** Returns about how much of the heap they take. */
  public synchronized long bytes() {
    return entries.bytes();
  }

  /** Returns what has ended, for a table that is to take this one's place. */
  public synchronized Ends ends() {
    return new Ends(
        new LinkedHashMap<>(state.ends),
        Set.copyOf(state.cancelledJobs),
        entries.newest().stream().limit(SAMPLED).map(KeyEntry::token).toList(),
        entries.newest().size());
  }

  /** Takes on another table's {@link #ends}, and returns the messages whose end the stream lost. */
  public synchronized List<Token> inherit(Ends ends) {
    state.ends.clear();
    state.ends.putAll(ends.messages());
    ends.jobs().stream()
        .filter(job -> entries.of(job).allMatch(entry -> state.ends.containsKey(entry.token())))
        .forEach(state.cancelledJobs::add);
    return state.ends.keySet().stream().filter(token -> entries.of(token) != null).toList();
  }

  /** Returns about how many keys that another table had are unknown to this one. */
  public synchronized long lostOf(Ends ends) {
    long lost =
        ends.sample().stream()
            .filter(token -> verdict(new KeyRecord.Claim("", token, 0)) == Verdict.Plain.IN_DOUBT)
            .count();
    return lost * ends.pending() / Math.max(1, ends.sample().size());
  }

  /** Begins to write the table as it is now. Only one snapshot can be under way. */
  public synchronized Snapshot snapshot() {
    return new Snapshot(this, state);
  }

  private List<Found> soonest(Collection<KeyEntry> candidates, String prefix, int limit, long now) {
    Comparator<KeyEntry> soonest =
        Comparator.comparingLong(KeyEntry::nextDue).thenComparing(Comparator.naturalOrder());
    PriorityQueue<KeyEntry> kept = new PriorityQueue<>(soonest.reversed());
    KeyEntry start = KeyEntry.probe(prefix);
    for (KeyEntry candidate : candidates) {
      KeyEntry entry = candidate.keyStartsWith(start) ? storedOf(candidate) : null;
      if (entry != null
          && (kept.size() < limit || soonest.compare(entry, kept.element()) < 0)
          && kept.add(entry)
          && kept.size() > limit) {
        kept.remove();
      }
    }
    return kept.stream().sorted(soonest).map(entry -> found(entry, now)).toList();
  }

  private static @Nullable KeyEntry storedOf(KeyEntry newest) {
    KeyEntry entry = newest;
    while (entry != null && !entry.isStored()) {
      entry = entry.older;
    }
    return entry;
  }

  private Found found(KeyEntry entry, long now) {
    return Found.of(entry, entry.repetition != null && state.locks.containsKey(entry.key()), now);
  }
}
