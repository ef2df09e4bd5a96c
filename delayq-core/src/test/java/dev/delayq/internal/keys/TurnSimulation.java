package dev.delayq.internal.keys;

import dev.delayq.Pending;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Event;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyTable.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * One random history of one key: calls of schedule, scheduleIfAbsent and cancel whose steps
 * interleave, with consumers, resends and crashes. It holds a real table against the promises,
 * which it states in terms of calls and messages alone.
 */
final class TurnSimulation {
  private static final String KEY = "key";
  private static final int NEVER = Integer.MAX_VALUE;

  private enum Step {
    LOOK,
    OPEN,
    AWAIT_TURN,
    PUBLISH,
    COMMIT,
    RETURNED,
    CRASHED,
    /** Its publish was not confirmed. */
    FAILED
  }

  private static final class Call {
    boolean ifAbsent;
    Step step;
    Token open;
    int began;
    int publishedAt = NEVER;
    int returnedAt = NEVER;

    /** When a consumer handled, dropped or parked it. */
    int settledAt = NEVER;

    int attempt = 1;
    boolean parked;

    boolean isUnderWay() {
      return step.compareTo(Step.RETURNED) < 0;
    }
  }

  private final Random random;
  private final UnaryOperator<Turn> misreading;
  private final KeyTable table = new KeyTable();

  private final List<byte[]> stream = new ArrayList<>();
  private final List<Call> calls = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private int time;
  private int refusals;

  TurnSimulation(long seed, UnaryOperator<Turn> misreading) {
    this.random = new Random(seed);
    this.misreading = misreading;
  }

  List<String> run() {
    boolean crashes = random.nextBoolean();
    for (time = 1; time < 150; time++) {
      int dice = random.nextInt(100);
      if (dice < 14) {
        begin();
      } else if (dice < 16) {
        append(new KeyRecord.Cancel(KEY));
      } else if (dice < 19 && crashes) {
        pick(Call::isUnderWay).ifPresent(call -> call.step = Step.CRASHED);
      } else if (dice < 24 && !stream.isEmpty()) {
        read(stream.get(random.nextInt(stream.size())));
      } else if (dice < 34) {
        pick(call -> call.publishedAt < time && call.settledAt == NEVER).ifPresent(this::deliver);
      } else {
        pick(Call::isUnderWay).ifPresent(this::step);
      }
      checkFind();
    }
    return violations;
  }

  int refusals() {
    return refusals;
  }

  private void begin() {
    Call call = new Call();
    call.ifAbsent = random.nextInt(5) > 0;
    call.step = call.ifAbsent ? Step.LOOK : Step.OPEN;
    call.began = time;
    calls.add(call);
  }

  private void step(Call call) {
    switch (call.step) {
      case LOOK -> {
        if (find().filter(found -> found.state() != Pending.State.PARKED).isPresent()) {
          returnEmpty(call);
        } else {
          call.step = Step.OPEN;
        }
      }
      case OPEN -> {
        call.open = append(new KeyRecord.Open(KEY, 1));
        call.step = call.ifAbsent ? Step.AWAIT_TURN : Step.PUBLISH;
      }
      case AWAIT_TURN -> awaitTurn(call);
      case PUBLISH -> {
        int fate = random.nextInt(8);
        call.publishedAt = fate > 0 ? time : NEVER;
        call.step = fate > 1 ? Step.COMMIT : Step.FAILED;
        if (call.step == Step.FAILED) {
          append(new KeyRecord.Abandon(call.open, true));
        }
      }
      default -> {
        append(status(Event.SCHEDULED, call, 1));
        append(new KeyRecord.Commit(call.open));
        call.step = Step.RETURNED;
        call.returnedAt = time;
      }
    }
  }

  private void awaitTurn(Call call) {
    Turn turn = misreading.apply(table.turn(call.open, null));
    List<Call> earlier =
        calls.stream()
            .filter(other -> other.open != null && number(other.open) < number(call.open))
            .toList();
    if (turn == Turn.PUBLISH) {
      if (earlier.stream().anyMatch(this::mustBeKept)) {
        violations.add("replaced a pending message");
      }
      call.step = Step.PUBLISH;
    } else if (turn == Turn.WAIT) {
      // Only a crash makes the wait run out.
      List<Token> rivals = table.rivals(call.open);
      earlier.stream()
          .filter(other -> other.step == Step.CRASHED && rivals.contains(other.open))
          .forEach(other -> append(new KeyRecord.Abandon(other.open, true)));
      if (earlier.stream()
          .noneMatch(other -> rivals.contains(other.open) && other.step != Step.RETURNED)) {
        violations.add("waits for nobody");
      }
    } else {
      append(new KeyRecord.Abandon(call.open, false));
      call.open = null;
      call.step = Step.LOOK;
      if (turn == Turn.TAKEN) {
        returnEmpty(call);
      }
    }
  }

  private boolean mustBeKept(Call other) {
    return other.step.compareTo(Step.RETURNED) <= 0
        && other.settledAt == NEVER
        && !isWithdrawn(other);
  }

  private void returnEmpty(Call call) {
    refusals++;
    call.step = Step.RETURNED;
    // A message that was handled before its own call returned may count from that return.
    if (calls.stream()
        .noneMatch(
            other ->
                other.publishedAt < time
                    && (other.settledAt > call.began
                        || (other.returnedAt != NEVER && other.returnedAt > call.began)))) {
      violations.add("returned empty with nothing pending");
    }
  }

  private void deliver(Call call) {
    int dice = isWithdrawn(call) ? 0 : random.nextInt(3);
    if (dice == 1) {
      append(status(Event.RETRIED, call, ++call.attempt));
      return;
    }
    call.parked = dice == 2;
    call.settledAt = time;
    append(call.parked ? status(Event.PARKED, call, call.attempt) : new KeyRecord.Done(call.open));
  }

  /** The newest message that is known to be stored, unless it is handled or withdrawn. */
  private void checkFind() {
    Optional<Call> expected =
        calls.stream()
            .filter(call -> call.returnedAt != NEVER || call.settledAt != NEVER || call.attempt > 1)
            .max((one, other) -> number(one.open) - number(other.open))
            .filter(call -> (call.settledAt == NEVER || call.parked) && !isWithdrawn(call));
    String wanted =
        expected.map(call -> id(call) + " " + call.attempt + " " + call.parked).orElse("nothing");
    String found =
        find()
            .map(
                each ->
                    each.id().orElse("?")
                        + " "
                        + each.attempt()
                        + " "
                        + (each.state() == Pending.State.PARKED))
            .orElse("nothing");
    if (!found.equals(wanted)) {
      violations.add("found " + found + " for " + wanted);
    }
  }

  private boolean isWithdrawn(Call call) {
    return table.verdict(new KeyRecord.Claim(KEY, call.open, 0)) instanceof Verdict.Drop;
  }

  private Optional<Found> find() {
    return table.find(KEY, 0);
  }

  private static KeyRecord.Fact status(Event event, Call call, int attempt) {
    return new KeyRecord.Status(event, call.open, 1, attempt, id(call));
  }

  private static String id(Call call) {
    return "id\n% " + call.began;
  }

  private static int number(Token token) {
    return (int) token.sequence();
  }

  private Token append(KeyRecord.Fact fact) {
    Token token = new Token("w" + random.nextInt(3), stream.size());
    stream.add(KeyRecord.encode(List.of(new KeyRecord(token, fact))));
    read(stream.get(stream.size() - 1));
    return token;
  }

  private void read(byte[] batch) {
    for (KeyRecord record : KeyRecord.decode(batch)) {
      table.apply(record, 0);
    }
  }

  private Optional<Call> pick(Predicate<Call> condition) {
    List<Call> candidates = calls.stream().filter(condition).toList();
    return candidates.isEmpty()
        ? Optional.empty()
        : Optional.of(candidates.get(random.nextInt(candidates.size())));
  }
}
