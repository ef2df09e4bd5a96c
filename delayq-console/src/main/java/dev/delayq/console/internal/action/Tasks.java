package dev.delayq.console.internal.action;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.console.internal.jte.JtetaskGenerated;
import dev.delayq.console.internal.page.Html;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.view.Done;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Job;
import dev.delayq.console.internal.work.Pool;
import dev.delayq.console.internal.work.Progress;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Carries actions out in the background, logs them, and tells how far they are. Thread-safe. */
public final class Tasks implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMillis(800);
  private static final int KEPT = 1_000;
  private static final int MAX_UNDER_WAY = 16;

  private record Task(String words, String page, Query query, Job<Done> job) {
    Optional<String> awaitLink() {
      return job.await(PATIENCE)
          ? job.value().map(done -> done.addTo(query).link(page))
          : Optional.empty();
    }
  }

  private final Consumer<String> log;
  private final Runnable afterChange;
  private final Pool quick = new Pool("action", 4);
  private final Pool passing = new Pool("parked-action", 3);
  private final Map<String, Task> tasks = Collections.synchronizedMap(new LinkedHashMap<>());

  public Tasks(Consumer<String> log, Runnable afterChange) {
    this.log = log;
    this.afterChange = afterChange;
  }

  /**
   * Starts the action of a form, unless that form has been sent before. Returns the link to go on
   * to: the action's own page if it is soon done, else that of its progress or its failure.
   */
  public String start(String form, Supplier<Action> action, String who) {
    String id = UUID.nameUUIDFromBytes(form.getBytes(UTF_8)).toString();
    Task task;
    synchronized (tasks) {
      task = tasks.get(id);
      if (task == null) {
        makeRoom();
        task = begin(action.get(), who);
        tasks.put(id, task);
      }
    }
    return task.awaitLink().orElse(Query.link("task", "id", id));
  }

  private void makeRoom() {
    if (tasks.values().stream().filter(task -> !task.job().isOver()).count() >= MAX_UNDER_WAY) {
      throw new Failure(503, "Nothing was done", "Too many actions are under way. Try again.");
    } else if (tasks.size() >= KEPT) {
      tasks.values().stream()
          .filter(task -> task.job().isOver())
          .findFirst()
          .ifPresent(tasks.values()::remove);
    }
  }

  private Task begin(Action action, String who) {
    Job<Done> job =
        Job.start(action.passes() ? passing : quick, progress -> run(action, who, progress));
    return new Task(action.words(), action.page(), action.query(), job);
  }

  /** Waits a moment, and returns the link to go on to if the action is done. Throws its failure. */
  public Optional<String> next(String id) {
    Optional<Task> task = Optional.ofNullable(tasks.get(id));
    Optional<String> link = task.flatMap(Task::awaitLink);
    Optional<Failure> failure = task.flatMap(each -> each.job().failure());
    if (failure.isPresent()) {
      throw failure.get();
    }
    return link;
  }

  /** Behind a load balancer the next request may reach the instance that has it. */
  public String progress(Visit visit, String id) {
    Optional<Task> task = Optional.ofNullable(tasks.get(id));
    visit.reloadIn(task.isPresent() ? 1 : 3);
    return Html.of(
        (out, hooks) ->
            JtetaskGenerated.render(
                out,
                hooks,
                visit,
                task.map(Task::words).orElse(""),
                task.map(each -> each.job().progress())));
  }

  @Override
  public void close() {
    quick.close();
    passing.close();
  }

  private Done run(Action action, String who, Progress progress) {
    String asked = Words.quote(who) + " asked to " + action.words();
    log.accept(asked);
    try {
      Done done = action.work().apply(progress);
      log.accept(asked + ": " + done.words());
      return done;
    } catch (RuntimeException thrown) {
      Failure failure = Failure.of(thrown);
      log.accept(asked + ": failed: " + Words.quote(failure.title() + ". " + failure.detail()));
      throw failure;
    } finally {
      afterChange.run();
    }
  }
}
