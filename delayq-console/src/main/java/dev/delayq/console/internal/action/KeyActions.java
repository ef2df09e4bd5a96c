package dev.delayq.console.internal.action;

import static dev.delayq.console.internal.text.Words.quote;

import dev.delayq.Admin;
import dev.delayq.DelayQueue;
import dev.delayq.History;
import dev.delayq.Pending;
import dev.delayq.Scheduled;
import dev.delayq.console.internal.page.KeyPages;
import dev.delayq.console.internal.text.DueTime;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.view.Done;
import dev.delayq.console.internal.view.Done.What;
import dev.delayq.console.internal.view.Keyed;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.inspect.Fleet;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** The actions on a queue, a keyed message, a job or a schedule. */
public final class KeyActions {
  private final Fleet fleet;

  public KeyActions(Fleet fleet) {
    this.fleet = fleet;
  }

  public Action pause(Query target) {
    return onQueue("pause", target, What.PAUSED, Admin::pause);
  }

  public Action resume(Query target) {
    return onQueue("resume", target, What.RESUMED, Admin::resume);
  }

  public Action cancel(Query target) {
    return onKey("cancel", target, What.CANCELLED, client -> client.cancel(target.text("key")));
  }

  public Action end(Query target) {
    return onKey("end", target, What.ENDED, client -> client.cancel(target.text("key")));
  }

  public Action runNow(Query target) {
    return reschedule("run now", target, What.RUN, history -> history.runNow(target.text("key")));
  }

  public Action move(Visit visit, Query target) {
    Query typed = visit.query();
    Instant due;
    try {
      due =
          typed.all("amount").isEmpty()
              ? DueTime.at(typed.text("time"), typed.text("zone"), Instant.now())
              : DueTime.after(typed.text("amount"), typed.text("unit"), Instant.now());
    } catch (IllegalArgumentException unreadable) {
      throw new Action.Mistyped(
          KeyPages.moveForm(visit, target, typed, Failure.of(unreadable).detail()));
    }
    return reschedule(
        "move (to " + due.truncatedTo(ChronoUnit.SECONDS) + ")",
        target,
        What.MOVED,
        history -> history.move(target.text("key"), due));
  }

  public Action trigger(Query target) {
    String key = target.required("key");
    return onKey(
        "run once more",
        target,
        What.TRIGGERED,
        client ->
            Keyed.jobOf(key)
                .ifPresentOrElse(
                    client.admin()::triggerRecurring, () -> client.admin().triggerSchedule(key)));
  }

  public Action pauseJob(Query target) {
    return onJob("pause", target, What.JOB_PAUSED, Admin::pauseRecurring);
  }

  public Action resumeJob(Query target) {
    return onJob("resume", target, What.RESUMED, Admin::resumeRecurring);
  }

  private Action onQueue(String verb, Query target, What what, Consumer<Admin> call) {
    String queue = target.required("queue");
    return new Action(
        verb + " " + quote(queue),
        false,
        "queue",
        Query.of("name", queue),
        progress -> act(queue, what, client -> call.accept(client.admin())));
  }

  private Action onJob(String verb, Query target, What what, BiConsumer<Admin, String> call) {
    String queue = target.required("queue");
    String job = target.required("job");
    return new Action(
        verb + " job " + quote(job) + " of " + quote(queue),
        false,
        "recurring",
        Query.of(),
        progress -> act(queue, what, client -> call.accept(client.admin(), job)));
  }

  private Action reschedule(
      String verb, Query target, What what, Function<History, Optional<Scheduled>> call) {
    return onKey(
        verb,
        target,
        what,
        client -> {
          if (call.apply(client.admin().history()).isEmpty()) {
            boolean waits =
                client
                    .find(target.text("key"))
                    .filter(now -> now.state() == Pending.State.WAITING)
                    .isPresent();
            throw new Failure(
                409,
                "Nothing was done",
                waits
                    ? "The message falls due within 5 seconds, which is too soon to change that."
                    : "The message is no longer waiting.");
          }
        });
  }

  private Action onKey(String verb, Query target, What what, Consumer<DelayQueue> call) {
    String queue = target.required("queue");
    String key = target.required("key");
    boolean repeats = what == What.ENDED || what == What.TRIGGERED;
    return new Action(
        verb + " key " + quote(key) + " of " + quote(queue),
        false,
        repeats ? "recurring" : "message",
        repeats ? Query.of() : Query.of("queue", queue, "key", key),
        progress ->
            act(
                queue,
                what,
                client -> {
                  // Only now, because getting this client may have taken seconds.
                  requireAsSeen(client, queue, key, target.text("seen"));
                  call.accept(client);
                }));
  }

  private static void requireAsSeen(DelayQueue client, String queue, String key, String seen) {
    Keyed now =
        client
            .find(key)
            .map(pending -> new Keyed(queue, pending))
            .orElseThrow(
                () ->
                    new Failure(
                        409, "Nothing was done", "The key has since been handled or cancelled."));
    if (!now.identity().equals(seen)) {
      throw new Failure(
          409,
          "Nothing was done",
          "The key has since been scheduled again, moved or retried. Look at its message first.");
    }
  }

  private Done act(String queue, What what, Consumer<DelayQueue> call) {
    return fleet.act(
        queue,
        client -> {
          call.accept(client);
          return Done.of(what);
        });
  }
}
