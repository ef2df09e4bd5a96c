package dev.delayq.console.internal.action;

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

/** Carries actions out in the background, logs them, and tells how far they are. Thread-safe. */
public final class Tasks implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMillis(800);
  private static final int KEPT = 100;
  private static final int MAX_UNDER_WAY = 16;

  private record Task(String words, String page, Query query, Job<Done> job) {}

  private final Consumer<String> log;
  private final Runnable afterChange;
  private final Pool quick = new Pool("action", 4);
  private final Pool passing = new Pool("parked-action", 3);
  private final Map<String, Task> tasks = Collections.synchronizedMap(new LinkedHashMap<>());

  public Tasks(Consumer<String> log, Runnable afterChange) {
    this.log = log;
    this.afterChange = afterChange;
  }

  /** Returns the link to go on to: the action's own page if it is soon done, else its progress. */
  public String start(Action action, String who) {
    String id = UUID.randomUUID().toString();
    synchronized (tasks) {
      if (tasks.values().stream().filter(task -> !task.job().isOver()).count() >= MAX_UNDER_WAY) {
        throw new Failure(503, "Nothing was done", "Too many actions are under way. Try again.");
      } else if (tasks.size() >= KEPT) {
        tasks.values().stream()
            .filter(task -> task.job().isOver())
            .findFirst()
            .ifPresent(tasks.values()::remove);
      }
      Job<Done> job =
          Job.start(action.passes() ? passing : quick, progress -> run(action, who, progress));
      tasks.put(id, new Task(action.words(), action.page(), action.query(), job));
    }
    return next(id).orElse(Query.link("task", "id", id));
  }

  /** Waits a moment, and returns the link to go on to if the action is done. Throws its failure. */
  public Optional<String> next(String id) {
    Task task = tasks.get(id);
    if (task == null || !task.job().await(PATIENCE)) {
      return Optional.empty();
    } else if (task.job().failure().isPresent()) {
      throw task.job().failure().get();
    }
    return task.job().value().map(done -> done.addTo(task.query()).link(task.page()));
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
