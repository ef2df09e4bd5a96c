package dev.delayq.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import dev.delayq.console.internal.action.Action;
import dev.delayq.console.internal.action.KeyActions;
import dev.delayq.console.internal.action.ParkedActions;
import dev.delayq.console.internal.action.Tasks;
import dev.delayq.console.internal.jte.JtefailureGenerated;
import dev.delayq.console.internal.jte.JtewaitingGenerated;
import dev.delayq.console.internal.page.Board;
import dev.delayq.console.internal.page.Html;
import dev.delayq.console.internal.page.KeyPages;
import dev.delayq.console.internal.page.ParkedPages;
import dev.delayq.console.internal.page.QueuePages;
import dev.delayq.console.internal.page.RecurringPage;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.inspect.Fleet;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Checks who may do what, and finds the page or the action of a request. */
final class Router implements AutoCloseable {
  private static final Map<String, String> ASSETS =
      Map.of("/style.css", "text/css; charset=utf-8", "/icon.svg", "image/svg+xml");
  private static final Visit.Rights NOBODY = new Visit.Rights("", false, false);

  private final boolean readOnly;
  private final boolean hideBodies;
  private final Board board;
  private final Tasks tasks;
  private final QueuePages queuePages;
  private final KeyPages keyPages;
  private final ParkedPages parkedPages;
  private final RecurringPage recurringPage;
  private final KeyActions keyActions;
  private final ParkedActions parkedActions;
  private volatile boolean closed;

  Router(Fleet fleet, boolean readOnly, boolean hideBodies, Consumer<String> actionLog) {
    this.readOnly = readOnly;
    this.hideBodies = hideBodies;
    board = new Board(fleet);
    tasks = new Tasks(actionLog, board::changed);
    queuePages = new QueuePages(board);
    keyPages = new KeyPages(board);
    parkedPages = new ParkedPages(board);
    recurringPage = new RecurringPage(board);
    keyActions = new KeyActions(fleet);
    parkedActions = new ParkedActions(board.parked());
  }

  /** These hold no data, and the page of a refusal needs them too. */
  static boolean isAsset(String path) {
    return ASSETS.containsKey(path);
  }

  Response handle(Request request, Viewer viewer) {
    String path = request.path();
    if (isAsset(path)) {
      return asset(path);
    } else if (!viewer.mayRead()) {
      return refusal("Sign in as somebody whom the application lets see this console.");
    } else if (path.isEmpty()) {
      // Relative links need the slash.
      String prefix = request.prefix();
      return Responses.redirect(
          prefix.isEmpty() ? "./" : "./" + prefix.substring(prefix.lastIndexOf('/') + 1) + "/");
    }
    FormGuard guard = new FormGuard(request);
    Map<String, String> fields = new HashMap<>(request.formFields());
    fields.putAll(guard.fields());
    Visit.Rights rights =
        new Visit.Rights(viewer.name(), viewer.mayAct() && !readOnly, !hideBodies);
    String page = path.substring(1);
    boolean posts = request.method().equals("POST");
    Visit visit = new Visit(page, Query.of(), rights, fields);
    try {
      check(request);
      visit =
          new Visit(
              page,
              Query.parse(posts ? new String(request.body(), UTF_8) : request.query()),
              rights,
              fields);
      return guard.withCookie(posts ? post(page, visit, guard) : get(page, visit));
    } catch (Visit.NotYet pending) {
      Visit waiting = visit;
      return Responses.html(
          200,
          Html.of(
              (out, hooks) -> JtewaitingGenerated.render(out, hooks, waiting, pending.progress())));
    } catch (Action.Mistyped mistyped) {
      return Responses.html(400, mistyped.page());
    } catch (RuntimeException thrown) {
      Failure failure = Failure.of(thrown);
      visit.holdStill();
      if (failure.status() == 503 && !posts && !page.equals("task")) {
        visit.reloadIn(5);
      }
      return failurePage(visit, failure);
    }
  }

  Response refusal(String advice) {
    return failurePage(
        new Visit("", Query.of(), NOBODY, Map.of()),
        new Failure(403, "This console is closed to you", advice));
  }

  @Override
  public void close() {
    closed = true;
    tasks.close();
    board.close();
  }

  private void check(Request request) {
    if (closed) {
      throw new Failure(503, "The console has been closed", "Its process is stopping.");
    } else if (!request.method().matches("GET|HEAD|POST")) {
      throw new Failure(405, "That cannot be done", "The console takes GET and POST.");
    } else if (request.body().length > Console.MAX_BODY_BYTES) {
      throw new Failure(413, "Nothing was done", "The form has more than 2 MiB.");
    }
  }

  private Response get(String page, Visit visit) {
    if (page.equals("body")) {
      return Responses.download(parkedPages.body(visit));
    } else if (page.equals("task")) {
      String id = mustAct(visit).query().required("id");
      return tasks
          .next(id)
          .map(Responses::redirect)
          .orElseGet(() -> Responses.html(200, tasks.progress(visit, id)));
    }
    return Responses.html(
        200,
        switch (page) {
          case "" -> queuePages.overview(visit);
          case "queue" -> queuePages.queue(visit);
          case "search" -> keyPages.search(visit);
          case "message" -> keyPages.message(visit);
          case "history" -> keyPages.history(visit);
          case "parked" -> parkedPages.groups(visit);
          case "parked-group" -> parkedPages.group(visit);
          case "parked-message" -> parkedPages.message(visit);
          case "recurring" -> recurringPage.show(visit);
          case "cancel" -> keyPages.askToCancel(mustAct(visit));
          case "move" -> keyPages.askToMove(mustAct(visit));
          case "edit" -> parkedPages.askToEdit(mustAct(visit));
          case "discard" -> parkedPages.askToDiscard(mustAct(visit));
          case "replay-group" -> parkedPages.askToReplayGroup(mustAct(visit));
          case "discard-group" -> parkedPages.askToDiscardGroup(mustAct(visit));
          default -> throw noSuchPage();
        });
  }

  private Response post(String page, Visit visit, FormGuard guard) {
    if (!guard.admits(mustAct(visit).query())) {
      throw new Failure(
          403,
          "Nothing was done",
          "The form did not come from this console, or the browser keeps no cookies. Load the page"
              + " again, and repeat it.");
    }
    // One encoded field, because a browser would change a line end in a key or an id.
    Query target = Query.parse(visit.query().text("target"));
    return Responses.redirect(
        page.equals("look")
            ? parkedPages.read(target)
            : tasks.start(
                visit.query().link(page),
                () -> action(page, visit, target),
                visit.rights().name()));
  }

  private Action action(String page, Visit visit, Query target) {
    return switch (page) {
      case "pause" -> keyActions.pause(target);
      case "resume" -> keyActions.resume(target);
      case "cancel" -> keyActions.cancel(target);
      case "run-now" -> keyActions.runNow(target);
      case "move" -> keyActions.move(visit, target);
      case "trigger" -> keyActions.trigger(target);
      case "pause-job" -> keyActions.pauseJob(target);
      case "resume-job" -> keyActions.resumeJob(target);
      case "end" -> keyActions.end(target);
      case "replay" -> parkedActions.replay(target);
      case "edit" -> parkedActions.edit(visit, target);
      case "discard" -> parkedActions.discard(target);
      default -> throw noSuchPage();
    };
  }

  private static Visit mustAct(Visit visit) {
    if (!visit.mayAct()) {
      throw new Failure(403, "This console is read-only for you", "You may look, but not act.");
    }
    return visit;
  }

  private static Failure noSuchPage() {
    return new Failure(404, "There is no such page", "Start again at the overview.");
  }

  private static Response failurePage(Visit visit, Failure failure) {
    return Responses.html(
        failure.status(),
        Html.of((out, hooks) -> JtefailureGenerated.render(out, hooks, visit, failure)));
  }

  private static Response asset(String path) {
    try (InputStream file = requireNonNull(Router.class.getResourceAsStream(path.substring(1)))) {
      return Responses.of(200, requireNonNull(ASSETS.get(path)), file.readAllBytes());
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }
}
