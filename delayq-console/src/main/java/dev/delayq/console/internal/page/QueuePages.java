package dev.delayq.console.internal.page;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.console.internal.jte.JteoverviewGenerated;
import dev.delayq.console.internal.jte.JtequeueGenerated;
import dev.delayq.console.internal.page.Board.Census;
import dev.delayq.console.internal.view.Bars;
import dev.delayq.console.internal.view.Bars.Bar;
import dev.delayq.console.internal.view.Checkup;
import dev.delayq.console.internal.view.Covered;
import dev.delayq.console.internal.view.Outcomes;
import dev.delayq.console.internal.view.QueueRow;
import dev.delayq.console.internal.view.Range;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Progress;
import dev.delayq.inspect.Fleet.Summary;
import dev.delayq.inspect.Fleet.WaitQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The overview, and the page of one queue. */
public final class QueuePages {
  private static final List<String> LABELS =
      List.of("due", "≤1m", "≤10m", "≤1h", "≤6h", "≤1d", "≤7d", "≤30d", "later");
  private static final List<Duration> HORIZONS = minutes(0, 1, 10, 60, 360, 1_440, 10_080, 43_200);

  /** The longest first. Less than a minute may be within a queue's precision. */
  private static final List<Duration> LATENESSES = minutes(1_440, 360, 60, 30, 10, 5, 2, 1);

  private static final Duration LATE_FOR_A_CLIENT = Duration.ofSeconds(10);

  private final Board board;

  public QueuePages(Board board) {
    this.board = board;
  }

  private static List<Duration> minutes(long... each) {
    return LongStream.of(each).mapToObj(Duration::ofMinutes).toList();
  }

  public String overview(Visit visit) {
    Census census = board.census(visit);
    List<QueueRow> rows = rows(visit, census, census.all());
    List<String> names = Board.names(census.all());
    Answer<Checkup> checkup =
        board.doctor.ask(
            visit,
            names,
            progress ->
                Checkup.of(
                    Board.askEach(
                        names,
                        progress,
                        "Examining",
                        (name, share) -> List.of(board.fleet.doctor(name)))));
    return Html.of((out, hooks) -> JteoverviewGenerated.render(out, hooks, visit, rows, checkup));
  }

  public String queue(Visit visit) {
    Census census = board.census(visit);
    Summary queue = census.queue(visit.query().required("name"));
    String name = queue.name();
    QueueRow row = rows(visit, census, List.of(queue)).get(0);
    Answer<Bars> due =
        Board.mayHaveKeys(queue)
            ? board.keys.ask(visit, List.of("due", name), progress -> due(name, progress))
            : Answer.of(new Bars(List.of()), Instant.now());
    Range range = Range.of(visit, Range.HOUR);
    Optional<Answer<Covered<Outcomes>>> outcomes =
        queue.hasHistory()
            ? Optional.of(
                board.charts.ask(
                    visit, List.of(name, range), progress -> outcomes(name, range, progress)))
            : Optional.empty();
    return Html.of(
        (out, hooks) ->
            JtequeueGenerated.render(out, hooks, visit, row, due, stays(queue), range, outcomes));
  }

  /** Lateness costs a scan of the keys, so it is asked only where messages are ready. */
  private List<QueueRow> rows(Visit visit, Census census, List<Summary> queues) {
    List<Summary> behind =
        queues.stream().filter(each -> QueueRow.isPositive(each.ready())).toList();
    Map<String, Optional<Duration>> late =
        behind.isEmpty()
            ? Map.of()
            : board
                .keys
                .ask(
                    visit, List.of("late", Board.names(behind)), progress -> late(behind, progress))
                .value()
                .orElse(Map.of());
    return queues.stream()
        .map(
            each ->
                new QueueRow(
                    each,
                    census.parked(each),
                    late.getOrDefault(each.name(), Optional.empty()),
                    late.containsKey(each.name()) || Objects.equals(each.ready().value(), 0L)))
        .toList();
  }

  private Map<String, Optional<Duration>> late(List<Summary> queues, Progress progress) {
    List<String> keyed = Board.names(queues.stream().filter(Board::mayHaveKeys).toList());
    return Board.askEach(
            Board.names(queues),
            progress,
            "Looking at",
            (name, share) ->
                List.of(
                    Map.entry(
                        name,
                        board.fleet.look(name, client -> lateness(client, keyed.contains(name))))))
        .items()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private static Optional<Duration> lateness(DelayQueue client, boolean hasKeys) {
    Duration known = client.backlog().map(DelayQueue.Backlog::overdue).orElse(Duration.ZERO);
    if (hasKeys) {
      Instant now = Instant.now();
      List<Long> counts = client.admin().countPending(LATENESSES.stream().map(now::minus).toList());
      for (int i = 0; i < LATENESSES.size(); i++) {
        if (counts.get(i) > 0 && LATENESSES.get(i).compareTo(known) > 0) {
          known = LATENESSES.get(i);
        }
      }
    }
    return Optional.of(known).filter(late -> late.compareTo(LATE_FOR_A_CLIENT) >= 0);
  }

  private Bars due(String name, Progress progress) {
    progress.report(-1, "Reading the keys of " + name);
    Instant now = Instant.now();
    List<Instant> bounds = HORIZONS.stream().map(now::plus).toList();
    List<Long> counts = board.fleet.look(name, client -> client.admin().countPending(bounds));
    return new Bars(
        IntStream.range(0, LABELS.size())
            .mapToObj(i -> new Bar(LABELS.get(i), counts.get(i), i == 0 ? "warning" : "info"))
            .toList());
  }

  /** Of a message with no key, the broker tells only which wait queue it is in. */
  private static Bars stays(Summary queue) {
    long[] counts = new long[LABELS.size()];
    for (WaitQueue each : queue.waitQueues()) {
      Duration stay = each.stay();
      if (stay != null) {
        int bar = (int) HORIZONS.stream().filter(horizon -> horizon.compareTo(stay) < 0).count();
        counts[bar] += requireNonNullElse(each.messages().value(), 0L);
      }
    }
    List<Bar> bars = new ArrayList<>();
    for (int i = 1; i < counts.length; i++) {
      bars.add(new Bar(LABELS.get(i), counts[i], "info"));
    }
    return new Bars(bars, queue.waitQueues().stream().anyMatch(each -> each.messages().packs()));
  }

  private Covered<Outcomes> outcomes(String name, Range range, Progress progress) {
    Instant now = Instant.now();
    Instant from = now.minus(range.length());
    Outcomes outcomes = new Outcomes(from, range.length());
    History.Coverage coverage =
        board.fleet.look(
            name,
            client ->
                client
                    .admin()
                    .history()
                    .between(from, now)
                    .onProgress(progress.ofPart(0, 1, "Reading the history of " + name))
                    .forEach(outcomes::add));
    return new Covered<>(outcomes, coverage);
  }
}
