package dev.delayq.console.internal.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.console.internal.work.Answers.Demand;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class AnswersTest {
  private final Answers answers = new Answers(2, Duration.ofHours(1), Duration.ofHours(1));
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int worked;

  private Answer<Integer> ask(String question, Instant newerThan) {
    return answers.ask(
        List.of(question),
        new Demand(newerThan, System.nanoTime()),
        waiting::add,
        progress -> ++worked);
  }

  private Answer<Integer> ask(String question) {
    return ask(question, Instant.EPOCH);
  }

  @Test
  void viewersShareTheWorkAndItsAnswer() {
    assertThat(ask("a").progress()).isPresent();
    assertThat(ask("a").value()).isEmpty();
    waiting.remove().run();

    assertThat(ask("a").value()).contains(1);
    assertThat(waiting).isEmpty();
  }

  @Test
  void theOldAnswerIsShownWhileANewerIsWorkedOut() {
    ask("a");
    waiting.remove().run();

    Answer<Integer> meanwhile = ask("a", Instant.now().plusSeconds(1));
    assertThat(meanwhile.value()).contains(1);
    assertThat(meanwhile.progress()).isPresent();
  }

  @Test
  void whatBeganBeforeAChangeIsNotShownAfterIt() {
    ask("a");
    answers.forget();
    waiting.remove().run();

    assertThat(ask("a").value()).isEmpty();
  }

  @Test
  void keepsOnlyWhatWasAskedLast() {
    List.of("a", "b").forEach(this::ask);
    waiting.forEach(Runnable::run);
    List.of("a", "b", "a", "c").forEach(this::ask);

    assertThat(ask("a").value()).isPresent();
    assertThat(ask("b").value()).isEmpty();
  }

  @Test
  void refusesAQuestionRatherThanDropWorkThatIsAwaited() {
    List.of("a", "b").forEach(this::ask);
    assertThat(ask("c").failure().map(Failure::title)).contains("The console is busy");
    assertThat(waiting).hasSize(2);

    waiting.remove().run();
    assertThat(ask("c").failure()).isPresent();
    assertThat(ask("a").value()).contains(1);
    assertThat(ask("c").progress()).isPresent();
  }

  @Test
  void workGoesOnThroughAChangeAndIsThenRepeated() {
    ask("a");
    answers.markStale();
    answers.forgetFinished();
    ask("a");
    assertThat(waiting).hasSize(1);
    waiting.remove().run();

    assertThat(ask("a").value()).contains(1);
    waiting.remove().run();
    assertThat(ask("a").value()).contains(2);
  }

  @Test
  void aFailureIsNotShownWhileItsWorkIsTriedAgain() {
    answers.<Integer>ask(
        List.of("a"),
        new Demand(Instant.EPOCH, System.nanoTime()),
        Runnable::run,
        progress -> {
          throw new IllegalStateException("no");
        });

    Answer<Integer> meanwhile = ask("a", Instant.now().plusSeconds(1));
    assertThat(meanwhile.failure()).isEmpty();
    assertThat(meanwhile.progress()).isPresent();
  }

  @Test
  void workThatFindsNoThreadFails() {
    Answer<Integer> answer =
        answers.ask(
            List.of(),
            new Demand(Instant.EPOCH, System.nanoTime()),
            work -> {
              throw new RejectedExecutionException();
            },
            progress -> 1);

    assertThat(answer.failure().map(Failure::status)).contains(503);
  }
}
