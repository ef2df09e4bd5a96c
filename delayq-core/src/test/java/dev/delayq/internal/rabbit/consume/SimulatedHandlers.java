package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.simulation.Queues;
import dev.delayq.internal.simulation.Rule;
import dev.delayq.internal.simulation.Settings;
import dev.delayq.internal.simulation.Story;
import dev.delayq.internal.simulation.Timeline;
import dev.delayq.internal.support.Pace;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One consumer's handler threads. Half of the handlers that hang ignore an interrupt. */
final class SimulatedHandlers implements Handlers {
  long lastStartAt;
  long lastEndAt;

  private final Timeline time;
  private final Settings settings;
  private final Queues queues;
  private final SimulatedConsumer owner;

  /** When each began, oldest first. */
  private final Map<Run, Long> running = new LinkedHashMap<>();

  private final Set<Run> interrupted = new HashSet<>();
  private final Set<Story> runningStories = new HashSet<>();

  /** When each message of the last period of the rate limit was started. */
  private final Deque<Long> starts = new ArrayDeque<>();

  SimulatedHandlers(Timeline time, Settings settings, Queues queues, SimulatedConsumer owner) {
    this.time = time;
    this.settings = settings;
    this.queues = queues;
    this.owner = owner;
  }

  @Override
  public void start(Run run) {
    if (owner.isDead()) {
      return;
    }
    running.put(run, time.now());
    lastStartAt = time.now();
    List<Story> stories = storiesOf(run);
    stories.forEach(story -> checkStart(story, stories.size()));
    long hangsUntil = stories.stream().mapToLong(story -> story.hangsUntil).max().orElse(0);
    long work = Math.max(time.between(0, time.oneIn(200) ? 700 : 3), hangsUntil - time.now());
    boolean kills = stories.stream().anyMatch(story -> story.killsItsConsumer);
    time.after(work, kills ? owner::crash : () -> end(run, false));
  }

  @Override
  public StackTraceElement[] interrupt(Run run) {
    interrupted.add(run);
    if (run.batch.size() == 1) {
      storiesOf(run).get(0).timedOutAlone();
    }
    if (time.oneIn(2)) {
      time.soon(() -> end(run, true));
    }
    return new StackTraceElement[0];
  }

  int busy() {
    return running.size();
  }

  int runningMessages() {
    return runningStories.size();
  }

  long longestRun() {
    return running.isEmpty() ? 0 : time.now() - running.values().iterator().next();
  }

  void check() {
    running.forEach(
        (run, startedAt) ->
            Rule.A_HANDLER_IS_INTERRUPTED_AT_ITS_TIMEOUT.check(
                settings.handlerTimeout() == 0
                    || interrupted.contains(run)
                    || time.now() - startedAt < settings.handlerTimeout(),
                run.batch.get(0).id));
  }

  private void checkStart(Story story, int batchSize) {
    Rule.A_RUNNING_MESSAGE_IS_NOT_STARTED_AGAIN.check(runningStories.add(story), story);
    story.starts(time.now());
    Pace.Rate rate = settings.pace().rate();
    if (rate != null) {
      starts.add(time.now());
      while (time.now() - starts.element() >= rate.period().toMillis()) {
        starts.remove();
      }
    }
    Rule.THE_CONCURRENCY_THE_BATCH_SIZE_AND_THE_RATE_LIMIT_HOLD.check(
        busy() <= settings.concurrency()
            && batchSize <= settings.pace().batchSize()
            && (rate == null || starts.size() <= rate.permits()),
        story);
  }

  /** The handler's code runs at the end of its time, and not at all if it is interrupted. */
  private void end(Run run, boolean byInterrupt) {
    if (running.remove(run) != null && !owner.isDead()) {
      lastEndAt = time.now();
      interrupted.remove(run);
      storiesOf(run).forEach(runningStories::remove);
      owner.consumer.finish(run, byInterrupt ? List.of() : owner.consumer.handle(run));
    }
  }

  private List<Story> storiesOf(Run run) {
    return run.batch.stream().map(each -> queues.story(each.id)).toList();
  }
}
