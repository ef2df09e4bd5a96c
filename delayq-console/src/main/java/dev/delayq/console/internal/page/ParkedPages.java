package dev.delayq.console.internal.page;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.console.internal.jte.JtedoubtGenerated;
import dev.delayq.console.internal.jte.JteeditGenerated;
import dev.delayq.console.internal.jte.JteparkedGenerated;
import dev.delayq.console.internal.jte.JteparkedGroupGenerated;
import dev.delayq.console.internal.jte.JteparkedMessageGenerated;
import dev.delayq.console.internal.jte.JtequestionGenerated;
import dev.delayq.console.internal.page.Board.Census;
import dev.delayq.console.internal.parked.Choice;
import dev.delayq.console.internal.parked.Group;
import dev.delayq.console.internal.parked.ParkedQueues;
import dev.delayq.console.internal.parked.Sought;
import dev.delayq.console.internal.parked.Whole;
import dev.delayq.console.internal.text.BodyEdit;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.view.ParkedLook;
import dev.delayq.console.internal.view.Payload;
import dev.delayq.console.internal.view.Question;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Parked messages by error, one group, one message, and what asks before acting on them. */
public final class ParkedPages {
  private final Board board;

  public ParkedPages(Board board) {
    this.board = board;
  }

  public String groups(Visit visit) {
    List<ParkedLook> looks = looks(visit);
    List<Group> groups = groupsOf(looks);
    return Html.of((out, hooks) -> JteparkedGenerated.render(out, hooks, visit, looks, groups));
  }

  public String group(Visit visit) {
    List<ParkedLook> looks = looks(visit);
    Optional<Group> group = chosenGroup(visit, looks);
    return Html.of((out, hooks) -> JteparkedGroupGenerated.render(out, hooks, visit, looks, group));
  }

  /** Takes the consent to one pass that might do harm, and returns the link to go back to. */
  public String read(Query target) {
    String page = target.required("page");
    Query query = Query.parse(target.text("query"));
    // The instance that drew the form may have a clock that is ahead.
    Instant askedAt =
        Collections.min(
            List.of(Instant.now(), Instant.ofEpochMilli(target.requiredNumber("asked"))));
    if (!page.matches("[a-z-]+")) {
      throw new IllegalArgumentException("The form names no page to go back to.");
    } else if (target.all("read").isEmpty()) {
      board.parked.read(Sought.in(query), askedAt);
    }
    target.all("read").forEach(queue -> board.parked.read(queue, askedAt));
    return query.link(page);
  }

  public String askToReplayGroup(Visit visit) {
    return askOfGroup(
        visit, "Replay", "Each goes back to the queue that it came from, and runs at once.");
  }

  public String askToDiscardGroup(Visit visit) {
    return askOfGroup(visit, "Discard", "They are deleted. This cannot be undone.");
  }

  private String askOfGroup(Visit visit, String verb, String consequence) {
    List<ParkedLook> looks = looks(visit);
    Group group = chosenGroup(visit, looks).orElse(null);
    if (group == null) {
      return Html.of(
          (out, hooks) ->
              JteparkedGroupGenerated.render(out, hooks, visit, looks, Optional.empty()));
    }
    List<Map.Entry<String, String>> facts = new ArrayList<>();
    facts.add(Map.entry("Error", group.error()));
    for (var part : group.parts()) {
      facts.add(
          Map.entry(
              "In " + part.queue(),
              Words.count(part.count(), "message")
                  + ", the last parked at "
                  + visit.time(part.last())));
    }
    String action = verb + " " + Words.count(group.count(), "message");
    boolean destroys = verb.equals("Discard");
    return ask(
        visit,
        new Question(
            "parked",
            action + "?",
            consequence + " What is parked later stays.",
            facts,
            action,
            destroys,
            destroys ? "discard" : "replay",
            Choice.ofGroup(group),
            visit.query().link("parked-group")));
  }

  public String message(Visit visit) {
    return withMessage(
        visit,
        whole -> {
          Summary queue = queue(visit);
          Optional<Payload> payload = Payload.of(whole.message(), visit.rights());
          return Html.of(
              (out, hooks) ->
                  JteparkedMessageGenerated.render(out, hooks, visit, queue, whole, payload));
        });
  }

  public byte[] body(Visit visit) {
    requireBodies(visit);
    Summary queue = queue(visit);
    return need(visit, lookUp(visit, queue).orElseThrow(ParkedPages::gone)).message().body();
  }

  public String askToDiscard(Visit visit) {
    return withMessage(
        visit,
        whole ->
            ask(
                visit,
                new Question(
                    "parked",
                    "Discard this message?",
                    "It is deleted. This cannot be undone.",
                    List.of(
                        Map.entry("Queue", visit.query().text("queue")),
                        Map.entry("Id", whole.id()),
                        Map.entry("Parked", visit.time(whole.parkedAt())),
                        Map.entry("Error", whole.error().lines().findFirst().orElse(""))),
                    "Discard the message",
                    true,
                    "discard",
                    target(visit, whole),
                    visit.query().link("parked-message"))));
  }

  public String askToEdit(Visit visit) {
    requireBodies(visit);
    return withMessage(
        visit,
        whole -> {
          if (whole.message().body().length > BodyEdit.MAX_BYTES) {
            throw new Failure(
                409, "The body is too large to edit here", "The console edits up to 256 KiB.");
          }
          BodyEdit edit = BodyEdit.of(whole.message());
          visit.holdStill();
          return editForm(
              visit,
              target(visit, whole)
                  .plus("as", edit)
                  .plus("type", whole.message().contentType().orElse("")),
              edit.show(whole.message()),
              "");
        });
  }

  /** Shows what was typed again, with what is wrong with it. */
  public static String editForm(Visit visit, Query target, String text, String error) {
    return Html.of((out, hooks) -> JteeditGenerated.render(out, hooks, visit, target, text, error));
  }

  public static void requireBodies(Visit visit) {
    if (!visit.rights().seesBodies()) {
      throw new Failure(403, "Bodies are hidden", "This console neither shows nor edits them.");
    }
  }

  private List<ParkedLook> looks(Visit visit) {
    Census census = board.census(visit);
    List<ParkedLook> looks = new ArrayList<>();
    for (Summary queue : census.chosen(visit)) {
      var answer = visit.show(board.parked.look(queue, visit.demand()));
      looks.add(
          new ParkedLook(
              queue.name(),
              requireNonNullElse(census.parked(queue).value(), 0L),
              census.parked(queue).packs(),
              answer,
              ParkedQueues.isInDoubt(queue) ? queue.browsing().why() : ""));
    }
    return looks;
  }

  private static List<Group> groupsOf(List<ParkedLook> looks) {
    return Group.of(looks.stream().flatMap(look -> look.answer().value().stream()).toList());
  }

  private static Optional<Group> chosenGroup(Visit visit, List<ParkedLook> looks) {
    String name = visit.query().required("group");
    return groupsOf(looks).stream().filter(group -> group.name().equals(name)).findAny();
  }

  private Summary queue(Visit visit) {
    return board.census(visit).queue(visit.query().required("queue"));
  }

  private String withMessage(Visit visit, Function<Whole, String> page) {
    Summary queue = queue(visit);
    Optional<Answer<Optional<Whole>>> answer = lookUp(visit, queue);
    Optional<Failure> fruitless = answer.flatMap(ParkedPages::fruitless);
    if (answer.isEmpty() || (ParkedQueues.isInDoubt(queue) && fruitless.isPresent())) {
      visit.holdStill();
      return Html.of(
          (out, hooks) ->
              JtedoubtGenerated.render(out, hooks, visit, queue.browsing().why(), fruitless));
    }
    return page.apply(need(visit, answer.get()));
  }

  private static Optional<Failure> fruitless(Answer<Optional<Whole>> answer) {
    return answer.progress().isEmpty() && answer.value().filter(Optional::isEmpty).isPresent()
        ? Optional.of(gone())
        : answer.failure();
  }

  /** Empty if it takes a pass, to which the viewer has yet to agree. */
  private Optional<Answer<Optional<Whole>>> lookUp(Visit visit, Summary queue) {
    return board.parked.find(queue, Sought.in(visit.query()), visit.demand());
  }

  private static Whole need(Visit visit, Answer<Optional<Whole>> answer) {
    // That it was not found is past once it is sought again.
    Answer<Whole> message =
        new Answer<>(
            answer.value().flatMap(whole -> whole),
            fruitless(answer),
            answer.asOf(),
            answer.progress());
    return visit.need(message);
  }

  private static Failure gone() {
    return new Failure(
        404,
        "The message was not found",
        "It has been replayed or discarded, or another process is looking at it.");
  }

  private static Query target(Visit visit, Whole whole) {
    return Choice.ofMessage(visit.query().text("queue"), whole.id(), whole.parkedAt());
  }

  private static String ask(Visit visit, Question question) {
    visit.holdStill();
    return Html.of((out, hooks) -> JtequestionGenerated.render(out, hooks, visit, question));
  }
}
