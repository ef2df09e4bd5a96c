package dev.delayq.internal.keys.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One random history of the key protocol. Writers' calls overlap, lose confirms, resend and crash.
 * Real readers write snapshots, restart and change replica, and the stream loses its head or its
 * tail. Their verdicts are held against the promises, which are in terms of calls and times alone.
 */
final class KeySimulation {
  private static final int NEVER = Integer.MAX_VALUE;
  private static final Snapshots.Sizes SMALL = new Snapshots.Sizes(10, 80);

  /** What the stream loses. */
  enum Loss {
    NOTHING,
    /** Only what a snapshot has made needless. */
    HISTORY,
    HEAD,
    TAIL,
    HEAD_AND_TAIL
  }

  private static final class UserCall {
    Writer writer;
    String key;
    boolean isCancel;
    Token token;
    int began;
    int returned = NEVER;
    boolean mayPublish;
    boolean published;
    boolean handled;
    boolean parked;

    /** Where its last record is. */
    long offset = -1;

    /** A power loss has undone it. Nothing is left that could tell of that. */
    boolean isUndone;

    boolean precedes(UserCall other) {
      return returned < other.began || (writer.equals(other.writer) && began < other.began);
    }
  }

  private static final class Writer {
    final String id;
    final Map<KeyRecord, Runnable> queued = new LinkedHashMap<>();
    final Map<KeyRecord, Runnable> out = new LinkedHashMap<>();
    long sequence;
    long lastOffset;

    Writer(String id) {
      this.id = id;
    }

    Token append(KeyRecord.Fact fact, Runnable onConfirm) {
      Token token = new Token(id, ++sequence);
      queued.put(new KeyRecord(token, fact), onConfirm);
      return token;
    }
  }

  private record Reader(FakeStream.Client client, KeyStreamReader reader) {}

  final FakeStream stream;
  int drops;
  int doubts;

  private final Random random;
  private final Loss loss;
  private final UnaryOperator<KeyRecord> miswriting;
  private final UnaryOperator<Verdict> misreading;
  private final List<Writer> writers = new ArrayList<>();
  private final List<Reader> readers = new ArrayList<>();
  private final List<UserCall> calls = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private int time;

  /** The two functions break a rule on purpose. */
  KeySimulation(
      long seed,
      Loss loss,
      UnaryOperator<KeyRecord> miswriting,
      UnaryOperator<Verdict> misreading) {
    this.random = new Random(seed);
    this.stream = new FakeStream(random);
    this.loss = loss;
    this.miswriting = miswriting;
    this.misreading = misreading;
    IntStream.range(0, 3).forEach(i -> writers.add(new Writer("w" + i)));
    IntStream.range(0, 2).forEach(i -> readers.add(newReader()));
  }

  List<String> run() {
    for (time = 1; time < 250; time++) {
      if (random.nextInt(3) > 0) {
        stepOfAWriter(random.nextInt(writers.size()));
      } else {
        stepOfAReader(random.nextInt(readers.size()));
      }
    }
    calls.stream()
        .filter(call -> call.published)
        .forEach(call -> deliver(call, newReader(), writers.get(0)));
    checkThatEachUncancelledKeyKeptAMessage();
    return violations;
  }

  private void stepOfAWriter(int index) {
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
      pick(call -> call.published)
          .ifPresent(call -> deliver(call, readers.get(random.nextInt(readers.size())), writer));
    }
  }

  private void stepOfAReader(int index) {
    Reader reader = readers.get(index);
    int dice = random.nextInt(100);
    if (dice < 5) {
      readers.set(index, newReader());
    } else if (dice < 12) {
      reader.client().changeReplica(random.nextInt(10));
    } else if (dice < 18) {
      lose();
    } else {
      reader.reader().keep();
      IntStream.rangeClosed(0, random.nextInt(3)).forEach(i -> reader.reader().step());
    }
  }

  private Reader newReader() {
    FakeStream.Client client = stream.connect();
    return new Reader(client, stream.reader(client, SMALL, Long.MAX_VALUE));
  }

  private void lose() {
    if (loss == Loss.HISTORY) {
      stream.finishedSnapshots().stream()
          .findFirst()
          .ifPresent(newest -> stream.loseHead(newest.place().from()));
    } else if (loss == Loss.HEAD || (loss == Loss.HEAD_AND_TAIL && random.nextBoolean())) {
      stream.loseHead(stream.end() - random.nextInt(40));
    } else if (loss != Loss.NOTHING) {
      long first = random.nextInt(10) == 0 ? 0 : stream.end() - random.nextInt(15);
      stream.loseTail(first);
      calls.forEach(call -> call.isUndone |= call.offset >= first);
      // The connections went with the broker, so no confirm comes for what was written before.
      writers.forEach(writer -> writer.lastOffset = -1);
    }
  }

  private void begin(Writer writer) {
    UserCall call = new UserCall();
    call.writer = writer;
    call.key = "key " + random.nextInt(3);
    call.isCancel = random.nextInt(4) == 0;
    call.began = time;
    call.token =
        call.isCancel
            ? writer.append(new KeyRecord.Cancel(call.key), () -> returns(call))
            : writer.append(new KeyRecord.Open(call.key, 37), () -> opened(call));
    calls.add(call);
  }

  private static void opened(UserCall call) {
    call.mayPublish = true;
    call.offset = call.writer.lastOffset;
  }

  private void returns(UserCall call) {
    call.returned = time;
    call.offset = call.writer.lastOffset;
  }

  private void writeOrResend(Writer writer) {
    if (writer.out.isEmpty()) {
      writer.out.putAll(writer.queued);
      writer.queued.clear();
    }
    List<KeyRecord> batch = writer.out.keySet().stream().map(miswriting).toList();
    if (!batch.isEmpty()) {
      writer.lastOffset = stream.store(KeyRecord.encode(batch), null);
    }
  }

  private static void confirm(Writer writer) {
    if (writer.lastOffset >= 0) {
      writer.out.values().forEach(Runnable::run);
      writer.out.clear();
    }
  }

  private void publish(UserCall call) {
    call.mayPublish = false;
    int fate = random.nextInt(10);
    call.published = fate > 0;
    if (fate > 1) {
      call.writer.append(new KeyRecord.Commit(call.token), () -> returns(call));
    }
  }

  private void deliver(UserCall message, Reader reader, Writer consumer) {
    List<UserCall> rivals =
        calls.stream()
            .filter(other -> !other.equals(message) && other.key.equals(message.key))
            .toList();
    boolean mustNotRun =
        rivals.stream()
            .anyMatch(other -> message.precedes(other) && other.returned < time && !other.isUndone);
    boolean mayDrop =
        message.handled
            || rivals.stream()
                .anyMatch(other -> !other.precedes(message) && (other.isCancel || other.published));
    Verdict verdict = misreading.apply(verdictOf(message, reader.reader()));
    if (verdict == Verdict.Plain.RUN && mustNotRun) {
      violations.add("ran though withdrawn in time");
    } else if (verdict instanceof Verdict.Drop && !mayDrop) {
      violations.add("dropped though left alone");
    } else if (verdict == Verdict.Plain.IN_DOUBT && loss.compareTo(Loss.HISTORY) <= 0) {
      violations.add("parked though nothing was lost");
    }
    message.handled |= verdict == Verdict.Plain.RUN;
    message.parked |= verdict == Verdict.Plain.IN_DOUBT;
    drops += verdict instanceof Verdict.Drop ? 1 : 0;
    doubts += verdict == Verdict.Plain.IN_DOUBT ? 1 : 0;
    consumer.append(
        verdict == Verdict.Plain.IN_DOUBT
            ? new KeyRecord.Doubted(message.token, 0, 1, "id", message.key)
            : new KeyRecord.Done(message.token),
        () -> {});
  }

  private static Verdict verdictOf(UserCall message, KeyStreamReader reader) {
    CompletableFuture<Verdict> answer =
        reader.askPatiently(
            table -> table.verdict(new KeyRecord.Claim(message.key, message.token, 0)));
    for (int tries = 0; tries < 3 && !answer.isDone(); tries++) {
      reader.step();
    }
    assertThat(answer).as("the answer, with %s", reader.problem()).isDone();
    return answer.join();
  }

  private void checkThatEachUncancelledKeyKeptAMessage() {
    for (List<UserCall> ofKey :
        calls.stream().collect(Collectors.groupingBy(call -> call.key)).values()) {
      if (ofKey.stream().anyMatch(call -> call.published)
          && ofKey.stream().noneMatch(call -> call.isCancel || call.handled || call.parked)) {
        violations.add("messages replaced each other");
      }
    }
  }

  private Optional<UserCall> pick(Predicate<UserCall> condition) {
    List<UserCall> candidates = calls.stream().filter(condition).toList();
    return candidates.isEmpty()
        ? Optional.empty()
        : Optional.of(candidates.get(random.nextInt(candidates.size())));
  }
}
