package dev.delayq.console.internal.page;

import dev.delayq.DelayQueueException;
import dev.delayq.console.internal.parked.ParkedQueues;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.view.Across;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Answers;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Pool;
import dev.delayq.console.internal.work.Progress;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.Fleet.Count;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.BiFunction;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * What the pages share: the fleet, and answers from it. Each kind of question has threads of its
 * own, so that a slow kind holds up no other.
 */
public final class Board implements AutoCloseable {
  /** A kind of question. */
  static final class Desk {
    private final Answers answers;
    private final Pool threads;

    private Desk(String role, int threads, int kept, int shortestSeconds, int longestSeconds) {
      this.answers =
          new Answers(
              kept, Duration.ofSeconds(shortestSeconds), Duration.ofSeconds(longestSeconds));
      this.threads = new Pool(role, threads);
    }

    <T> Answer<T> ask(Visit visit, List<?> question, Function<Progress, T> work) {
      return visit.show(answers.ask(question, visit.demand(), threads, work));
    }
  }

  /** The delay queues by name, with the parked counts to show. */
  record Census(List<Summary> all, Map<String, Count> parked) {
    Summary queue(String name) {
      return all.stream()
          .filter(queue -> queue.name().equals(name))
          .findAny()
          .orElseThrow(
              () ->
                  new Failure(
                      404,
                      "There is no such queue",
                      "This console has no delay queue " + Words.quote(name) + "."));
    }

    /** The one that the visit names, or else all. */
    List<Summary> chosen(Visit visit) {
      String name = visit.query().text("queue");
      return name.isEmpty() ? all : List.of(queue(name));
    }

    Count parked(Summary queue) {
      return parked.getOrDefault(queue.name(), queue.parked());
    }
  }

  final Fleet fleet;
  final ParkedQueues parked;
  final Desk keys = new Desk("keys", 4, 64, 2, 15);
  final Desk history = new Desk("history", 3, 32, 3, 600);
  final Desk charts = new Desk("charts", 2, 64, 10, 600);
  final Desk doctor = new Desk("doctor", 1, 4, 60, 600);
  private final Desk counts = new Desk("counts", 2, 1, 2, 10);

  public Board(Fleet fleet) {
    this.fleet = fleet;
    this.parked = new ParkedQueues(fleet);
  }

  public ParkedQueues parked() {
    return parked;
  }

  Census census(Visit visit) {
    Answer<List<Summary>> answer =
        counts.ask(
            visit,
            List.of(),
            progress -> {
              progress.report(-1, "Asking the broker");
              return fleet.queues();
            });
    List<Summary> all = visit.need(answer);
    Instant asOf = answer.asOf();
    Map<String, Count> honest =
        all.stream().collect(Collectors.toMap(Summary::name, queue -> parked.count(queue, asOf)));
    parked.retain(honest.keySet());
    return new Census(all, honest);
  }

  /** Asks each queue in turn. One that fails is named, and leaves the others' answers standing. */
  static <T> Across<T> askEach(
      List<String> queues,
      Progress progress,
      String doing,
      BiFunction<String, DoubleConsumer, List<T>> question) {
    List<T> items = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (int i = 0; i < queues.size(); i++) {
      String queue = queues.get(i);
      try {
        items.addAll(question.apply(queue, progress.ofPart(i, queues.size(), doing + " " + queue)));
      } catch (DelayQueueException | IllegalStateException failure) {
        if (failure instanceof CancellationException || Thread.currentThread().isInterrupted()) {
          throw failure;
        }
        problems.add(queue + " is left out. " + failure.getMessage());
      }
    }
    return new Across<>(items, false, problems);
  }

  static List<String> names(List<Summary> queues) {
    return queues.stream().map(Summary::name).toList();
  }

  static boolean mayHaveKeys(Summary queue) {
    Boolean hasKeys = queue.hasKeys();
    return hasKeys == null || hasKeys;
  }

  /**
   * For when something was changed. The next page must show that in its counts and keys. Long
   * searches are worth showing until they have been repeated, and the charts are of the past.
   */
  public void changed() {
    List.of(counts, keys).forEach(desk -> desk.answers.forget());
    List.of(history, doctor).forEach(desk -> desk.answers.markStale());
    parked.forgetFound();
  }

  @Override
  public void close() {
    List.of(counts, keys, history, charts, doctor).forEach(desk -> desk.threads.close());
    parked.close();
  }
}
