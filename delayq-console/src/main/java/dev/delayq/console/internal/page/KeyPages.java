package dev.delayq.console.internal.page;

import dev.delayq.Admin;
import dev.delayq.Pending;
import dev.delayq.console.internal.jte.JtehistoryGenerated;
import dev.delayq.console.internal.jte.JtemessageGenerated;
import dev.delayq.console.internal.jte.JtemoveGenerated;
import dev.delayq.console.internal.jte.JtequestionGenerated;
import dev.delayq.console.internal.jte.JtesearchGenerated;
import dev.delayq.console.internal.page.Board.Census;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.view.Across;
import dev.delayq.console.internal.view.Keyed;
import dev.delayq.console.internal.view.Payload;
import dev.delayq.console.internal.view.Question;
import dev.delayq.console.internal.view.Timeline;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Progress;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** The search for keys, the page of one key, and what asks before acting on it. */
public final class KeyPages {
  private static final int MAX_FOUND = 1_000;
  private static final Comparator<Keyed> SOONEST_FIRST =
      Comparator.comparing(each -> each.pending().dueAt().orElse(Instant.MAX));

  private final Board board;

  public KeyPages(Board board) {
    this.board = board;
  }

  public String search(Visit visit) {
    Census census = board.census(visit);
    List<Summary> chosen = census.chosen(visit);
    // What is pasted often has a space at an end.
    String prefix = visit.query().text("q").strip();
    boolean asked = !visit.query().all("q").isEmpty() || !visit.query().text("queue").isEmpty();
    Optional<Answer<Across<Keyed>>> found =
        asked
            ? Optional.of(
                list(
                    board,
                    visit,
                    chosen,
                    List.of("pending", prefix),
                    (admin, limit) -> admin.pending(prefix, limit)))
            : Optional.empty();
    visit.holdStillIfAsked();
    boolean hasHistory = chosen.stream().anyMatch(Summary::hasHistory);
    List<String> names = Board.names(census.all());
    return Html.of(
        (out, hooks) ->
            JtesearchGenerated.render(out, hooks, visit, names, prefix, found, hasHistory));
  }

  /** Lists the keys that are due soonest, in any of the queues. */
  static Answer<Across<Keyed>> list(
      Board board,
      Visit visit,
      List<Summary> queues,
      List<String> question,
      BiFunction<Admin, Integer, List<Pending>> listing) {
    List<String> names = Board.names(queues.stream().filter(Board::mayHaveKeys).toList());
    return board.keys.ask(
        visit, List.of(question, names), progress -> list(board, names, listing, progress));
  }

  private static Across<Keyed> list(
      Board board,
      List<String> names,
      BiFunction<Admin, Integer, List<Pending>> listing,
      Progress progress) {
    Across<Keyed> all =
        Board.askEach(
            names,
            progress,
            "Reading the keys of",
            (name, share) ->
                board
                    .fleet
                    .look(name, client -> listing.apply(client.admin(), MAX_FOUND + 1))
                    .stream()
                    .map(pending -> new Keyed(name, pending))
                    .toList());
    return new Across<>(
        all.items().stream().sorted(SOONEST_FIRST).limit(MAX_FOUND).toList(),
        all.items().size() > MAX_FOUND,
        all.problems());
  }

  public String message(Visit visit) {
    Summary queue = board.census(visit).queue(visit.query().required("queue"));
    String key = visit.query().required("key");
    Optional<Keyed> found = find(visit, queue.name(), key);
    Optional<Answer<Optional<Payload>>> payload =
        found
            .filter(keyed -> queue.hasHistory() && visit.rights().seesBodies())
            .filter(
                keyed -> keyed.job().isEmpty() && keyed.pending().state() != Pending.State.PARKED)
            .map(keyed -> payload(visit, keyed));
    Optional<Answer<Timeline>> timeline = Timelines.ask(board, visit, List.of(queue), key, "");
    return Html.of(
        (out, hooks) ->
            JtemessageGenerated.render(out, hooks, visit, queue, key, found, payload, timeline));
  }

  public String history(Visit visit) {
    List<Summary> chosen = board.census(visit).chosen(visit);
    String key = visit.query().text("key");
    String id = key.isEmpty() ? visit.query().required("id") : "";
    Optional<Answer<Timeline>> timeline = Timelines.ask(board, visit, chosen, key, id);
    List<String> without =
        Board.names(chosen.stream().filter(queue -> !queue.hasHistory()).toList());
    return Html.of(
        (out, hooks) -> JtehistoryGenerated.render(out, hooks, visit, key, id, timeline, without));
  }

  public String askToCancel(Visit visit) {
    Keyed keyed = existing(visit);
    Pending pending = keyed.pending();
    List<Map.Entry<String, String>> facts = new ArrayList<>();
    facts.add(Map.entry("Queue", keyed.queue()));
    facts.add(Map.entry("Key", pending.key()));
    facts.add(
        Map.entry(
            keyed.repeats() ? "Rule" : "Id",
            keyed.repeats() ? keyed.rule() : pending.id().orElse("")));
    pending.dueAt().ifPresent(due -> facts.add(Map.entry("Due", visit.time(due))));
    String consequence =
        keyed.job().isPresent()
            ? "It stops on every instance, until one that has it in its code starts again."
            : keyed.repeats()
                ? "It runs no more, until the application repeats this key again."
                : pending.state() == Pending.State.PARKED
                    ? "It stays among the parked messages until it is discarded, and can no longer"
                        + " be replayed."
                    : "It will not run, unless its handler has already begun. This cannot be"
                        + " undone.";
    String what = keyed.job().isPresent() ? "job" : "schedule";
    Question question =
        new Question(
            keyed.repeats() ? "recurring" : "search",
            keyed.repeats() ? "End this " + what + "?" : "Cancel this message?",
            consequence,
            facts,
            keyed.repeats() ? "End the " + what : "Cancel the message",
            true,
            keyed.repeats() ? "end" : "cancel",
            keyed.target(),
            keyed.repeats() ? "recurring" : keyed.address().link("message"));
    return Html.of((out, hooks) -> JtequestionGenerated.render(out, hooks, visit, question));
  }

  public String askToMove(Visit visit) {
    Keyed keyed = existing(visit);
    return moveForm(
        visit,
        keyed.target().plus("due", keyed.pending().dueAt().<Object>map(due -> due).orElse("")),
        Query.of(),
        "");
  }

  /** Shows what was typed again, with what is wrong with it. */
  public static String moveForm(Visit visit, Query target, Query typed, String error) {
    return Html.of(
        (out, hooks) -> JtemoveGenerated.render(out, hooks, visit, target, typed, error));
  }

  private Keyed existing(Visit visit) {
    Summary queue = board.census(visit).queue(visit.query().required("queue"));
    Optional<Keyed> found = find(visit, queue.name(), visit.query().required("key"));
    visit.holdStill();
    return found.orElseThrow(
        () -> new Failure(404, "The key has no message", "It has been handled or cancelled."));
  }

  private Optional<Keyed> find(Visit visit, String queue, String key) {
    return visit.need(
        board.keys.ask(
            visit,
            List.of("find", queue, key),
            progress -> {
              progress.report(-1, "Reading the keys of " + queue);
              return board
                  .fleet
                  .look(queue, client -> client.find(key))
                  .map(pending -> new Keyed(queue, pending));
            }));
  }

  private Answer<Optional<Payload>> payload(Visit visit, Keyed keyed) {
    String key = keyed.pending().key();
    return board.history.ask(
        visit,
        List.of("body", keyed.queue(), key, keyed.identity()),
        progress -> {
          progress.report(-1, "Looking for the message in the history");
          return board
              .fleet
              .look(keyed.queue(), client -> client.admin().history().message(key))
              .flatMap(message -> Payload.of(message, visit.rights()));
        });
  }
}
