package dev.delayq.console.internal.page;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.delayq.History;
import dev.delayq.console.internal.jte.JterecurringGenerated;
import dev.delayq.console.internal.page.Board.Census;
import dev.delayq.console.internal.view.Across;
import dev.delayq.console.internal.view.Covered;
import dev.delayq.console.internal.view.Happening;
import dev.delayq.console.internal.view.Keyed;
import dev.delayq.console.internal.view.LastResults;
import dev.delayq.console.internal.view.Outcomes;
import dev.delayq.console.internal.view.Paged;
import dev.delayq.console.internal.view.Series;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Progress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleConsumer;

/** The recurring jobs and the schedules. */
public final class RecurringPage {
  /** Most have run lately, so the history is read backwards in steps, until each has a result. */
  private static final List<Duration> STEPS =
      List.of(
          Duration.ofMinutes(5), Duration.ofMinutes(65), Duration.ofHours(25), LastResults.REACH);

  private final Board board;

  public RecurringPage(Board board) {
    this.board = board;
  }

  public String show(Visit visit) {
    Census census = board.census(visit);
    String prefix = visit.query().text("q").strip();
    Answer<Across<Keyed>> listed =
        KeyPages.list(
            board,
            visit,
            census.chosen(visit),
            List.of("repeating", prefix),
            (admin, limit) -> admin.repeating(prefix, limit));
    // By name, so that a row is not somewhere else by the time that its button is pressed.
    Paged<Series> page =
        Paged.of(
            listed.value().map(Across::items).orElse(List.of()).stream()
                .sorted(
                    Comparator.comparing(Keyed::queue).thenComparing(each -> each.pending().key()))
                .map(keyed -> new Series(keyed, census.queue(keyed.queue())))
                .toList(),
            visit);
    Map<String, Set<String>> keys =
        page.items().stream()
            .filter(series -> series.queue().hasHistory())
            .map(Series::keyed)
            .collect(groupingBy(Keyed::queue, mapping(each -> each.pending().key(), toSet())));
    Answer<LastResults> results =
        board.history.ask(visit, List.of("results", keys), progress -> results(keys, progress));
    visit.holdStillIfAsked();
    List<String> names = Board.names(census.all());
    return Html.of(
        (out, hooks) ->
            JterecurringGenerated.render(out, hooks, visit, names, prefix, listed, page, results));
  }

  private LastResults results(Map<String, Set<String>> keys, Progress progress) {
    Map<String, Covered<Map<String, Happening>>> byQueue = new HashMap<>();
    Across<String> asked =
        Board.askEach(
            List.copyOf(keys.keySet()),
            progress,
            "Looking for last results in",
            (queue, share) -> {
              Set<String> wanted = keys.getOrDefault(queue, Set.of());
              byQueue.put(
                  queue,
                  board.fleet.look(
                      queue, client -> latest(queue, client.admin().history(), wanted, share)));
              return List.of();
            });
    return new LastResults(byQueue, asked.problems());
  }

  private static Covered<Map<String, Happening>> latest(
      String queue, History history, Set<String> keys, DoubleConsumer share) {
    Instant now = Instant.now();
    Instant until = now.plusSeconds(60);
    Map<String, Happening> latest = new HashMap<>();
    List<History.Gap> gaps = new ArrayList<>();
    for (int step = 0; step < STEPS.size() && latest.size() < keys.size(); step++) {
      int done = step;
      Instant from = now.minus(STEPS.get(step));
      History.Coverage coverage =
          history
              .between(from, until)
              .onProgress(within -> share.accept((done + within) / STEPS.size()))
              .forEach(
                  event -> {
                    if (Outcomes.KINDS.contains(event.kind())
                        && event.key().filter(keys::contains).isPresent()) {
                      latest.merge(
                          event.key().orElseThrow(),
                          Happening.of(queue, event, Optional.empty()),
                          (one, other) -> other.at().isBefore(one.at()) ? one : other);
                    }
                  });
      coverage.gaps().stream().filter(gap -> !gaps.contains(gap)).forEach(gaps::add);
      if (coverage.begins().isPresent()) {
        break;
      }
      until = from;
    }
    return new Covered<>(latest, new History.Coverage(Optional.empty(), gaps));
  }
}
