package dev.delayq.internal.keys;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One random history of the key protocol: writers whose calls overlap, lose confirms, resend and
 * crash, and readers that join late. It holds the verdicts of real ledgers against the promises,
 * which it states in terms of calls and times alone. Each reader folds at random moments, and must
 * agree with one that never does.
 */
final class KeySimulation {
  private static final int NEVER = Integer.MAX_VALUE;

  private static final class UserCall {
    Writer writer;
    String key;
    boolean isCancel;
    Token token;
    int began;
    int returned = NEVER;
    boolean mayPublish;
    boolean published;

    /** The latest start in the stream that keeps the margin before this call's open. */
    int marginStart;

    boolean precedes(UserCall other) {
      return returned < other.began || (writer.equals(other.writer) && began < other.began);
    }
  }

  private static final class Writer {
    final String id;
    final Map<KeyRecord, Runnable> queued = new LinkedHashMap<>();
    final Map<KeyRecord, Runnable> out = new LinkedHashMap<>();
    long sequence;
    int outSince = NEVER;

    Writer(String id) {
      this.id = id;
    }

    Token append(KeyRecord.Fact fact, Runnable onConfirm) {
      Token token = new Token(id, ++sequence);
      queued.put(new KeyRecord(token, fact), onConfirm);
      return token;
    }
  }

  private final Random random;
  private final Function<List<KeyRecord>, List<KeyRecord>> misreading;
  private final List<byte[]> stream = new ArrayList<>();
  private final List<Writer> writers = new ArrayList<>();
  private final List<UserCall> calls = new ArrayList<>();
  private final Set<UserCall> dropped = new HashSet<>();
  private final List<String> violations = new ArrayList<>();
  private int time;
  private int dropsAfterFolding;

  /** The misreading stands between the stream and every keyIndex, to break a rule on purpose. */
  KeySimulation(long seed, Function<List<KeyRecord>, List<KeyRecord>> misreading) {
    this.random = new Random(seed);
    this.misreading = misreading;
    IntStream.range(0, 3).forEach(i -> writers.add(new Writer("w" + i)));
  }

  List<String> run() {
    for (time = 1; time < 120; time++) {
      int index = random.nextInt(writers.size());
      Writer writer = writers.get(index);
      int dice = random.nextInt(100);
      if (dice < 3) {
        writers.set(index, new Writer("after-crash-" + time));
      } else if (dice < 16) {
        begin(writer);
      } else if (dice < 45) {
        writeOrResend(writer);
      } else if (dice < 68) {
        confirm(writer);
      } else if (dice < 88) {
        pick(call -> call.mayPublish && writers.contains(call.writer)).ifPresent(this::publish);
      } else {
        // Picking one again is a duplicate.
        pick(call -> call.published).ifPresent(call -> deliver(call, writer));
      }
    }
    calls.stream().filter(call -> call.published).forEach(call -> deliver(call, writers.get(0)));
    checkThatEachUncancelledKeyKeptAMessage();
    return violations;
  }

  int drops() {
    return dropped.size();
  }

  int dropsAfterFolding() {
    return dropsAfterFolding;
  }

  private void begin(Writer writer) {
    UserCall call = new UserCall();
    call.writer = writer;
    call.key = "key " + random.nextInt(2);
    call.isCancel = random.nextInt(4) == 0;
    call.began = time;
    call.marginStart =
        Math.min(
            stream.size(), writers.stream().mapToInt(each -> each.outSince).min().orElseThrow());
    call.token =
        call.isCancel
            ? writer.append(new KeyRecord.Cancel(call.key), () -> call.returned = time)
            : writer.append(new KeyRecord.Open(call.key, 1), () -> call.mayPublish = true);
    calls.add(call);
  }

  private void writeOrResend(Writer writer) {
    if (writer.out.isEmpty()) {
      writer.out.putAll(writer.queued);
      writer.queued.clear();
    }
    if (!writer.out.isEmpty()) {
      writer.outSince = Math.min(writer.outSince, stream.size());
      stream.add(KeyRecord.encode(List.copyOf(writer.out.keySet())));
    }
  }

  private static void confirm(Writer writer) {
    writer.out.values().forEach(Runnable::run);
    writer.out.clear();
    writer.outSince = NEVER;
  }

  private void publish(UserCall call) {
    call.mayPublish = false;
    int fate = random.nextInt(10);
    call.published = fate > 0;
    if (fate > 1) {
      call.writer.append(new KeyRecord.Commit(call.token), () -> call.returned = time);
    }
  }

  private void deliver(UserCall message, Writer consumer) {
    List<UserCall> rivals =
        calls.stream()
            .filter(other -> !other.equals(message) && other.key.equals(message.key))
            .toList();
    boolean mustDrop =
        rivals.stream().anyMatch(other -> message.precedes(other) && other.returned < time);
    boolean mayDrop =
        rivals.stream()
            .anyMatch(other -> !other.precedes(message) && (other.isCancel || other.published));
    boolean withMargin = isDropped(message, random.nextInt(message.marginStart + 1));
    boolean fromAnywhere = isDropped(message, random.nextInt(stream.size() + 1));
    if (mustDrop && !withMargin) {
      violations.add("ran though withdrawn in time");
    }
    if (!mayDrop && (withMargin || fromAnywhere)) {
      violations.add("dropped though left alone");
    }
    if (withMargin) {
      dropped.add(message);
    }
    consumer.append(new KeyRecord.Done(message.token), () -> {});
  }

  private void checkThatEachUncancelledKeyKeptAMessage() {
    for (List<UserCall> ofKey :
        calls.stream().collect(Collectors.groupingBy(call -> call.key)).values()) {
      List<UserCall> published = ofKey.stream().filter(call -> call.published).toList();
      if (ofKey.stream().noneMatch(call -> call.isCancel)
          && !published.isEmpty()
          && dropped.containsAll(published)) {
        violations.add("messages replaced each other");
      }
    }
  }

  private boolean isDropped(UserCall message, int start) {
    KeyIndex keyIndex = new KeyIndex();
    KeyIndex unfolded = new KeyIndex();
    List<KeyRecord> read =
        stream.subList(start, stream.size()).stream()
            .flatMap(batch -> KeyRecord.decode(batch).stream())
            .toList();
    for (KeyRecord record : misreading.apply(read)) {
      unfolded.apply(record, 0);
      keyIndex.apply(record, 0);
      if (random.nextInt(8) == 0) {
        keyIndex.fold();
      }
    }
    KeyRecord.Claim claim = new KeyRecord.Claim(message.key, message.token, 0);
    Optional<DropReason> verdict = keyIndex.dropReason(claim);
    if (!verdict.equals(unfolded.dropReason(claim))) {
      violations.add("folding changed a verdict");
    }
    if (verdict.isPresent() && keyIndex.size() < unfolded.size()) {
      dropsAfterFolding++;
    }
    return verdict.isPresent();
  }

  private Optional<UserCall> pick(Predicate<UserCall> condition) {
    List<UserCall> candidates = calls.stream().filter(condition).toList();
    return candidates.isEmpty()
        ? Optional.empty()
        : Optional.of(candidates.get(random.nextInt(candidates.size())));
  }
}
