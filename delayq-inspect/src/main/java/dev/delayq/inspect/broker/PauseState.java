package dev.delayq.inspect.broker;

import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.internal.format.JobTimer;
import dev.delayq.internal.format.PauseMarker;
import dev.delayq.internal.format.ResourceNames;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a delay queue's pause markers say.
 *
 * @param paused whether all its consumers and jobs are paused, or null if that is unknown
 * @param jobs the recurring jobs that are paused by themselves, or null if that is unknown
 */
public record PauseState(@Nullable Boolean paused, @Nullable List<String> jobs) {
  public static final PauseState NONE = new PauseState(false, List.of());

  /** How many messages a marker must have room for. */
  public static final int MARKER_LENGTH = PauseMarker.MESSAGES;

  /** Only a job's name, since it is shown as part of a command to copy. */
  private static final Pattern JOB_MARKER = Pattern.compile("[^/]+/job/([\\w-]{1,64})");

  /** Asks for the depth of only those markers that are among the queues. */
  public static PauseState of(
      String name, Collection<String> queues, Function<String, Depth> depthOf) {
    ResourceNames names = new ResourceNames(name);
    Boolean paused =
        queues.contains(names.pauseMarker())
            ? says(depthOf.apply(names.pauseMarker()))
            : Boolean.FALSE;
    List<String> jobs = new ArrayList<>();
    for (String queue : queues) {
      Matcher marker = JOB_MARKER.matcher(queue);
      if (queue.startsWith(names.pauseMarkerPrefix()) && marker.matches()) {
        Boolean jobPaused = says(depthOf.apply(queue));
        if (jobPaused == null) {
          return new PauseState(paused, null);
        } else if (jobPaused) {
          jobs.add(marker.group(1));
        }
      }
    }
    return new PauseState(paused, jobs.stream().sorted().toList());
  }

  /** Without a list of the queues, the markers of jobs cannot be found. */
  static PauseState unlisted(String name, Function<String, Depth> depthOf) {
    return new PauseState(says(depthOf.apply(new ResourceNames(name).pauseMarker())), null);
  }

  /** Names the recurring jobs whose queues are among these. */
  public static List<String> jobsOf(String name, List<String> queues) {
    String prefix = new ResourceNames(name).jobQueuePrefix();
    return queues.stream()
        .filter(queue -> queue.startsWith(prefix))
        .map(queue -> queue.substring(prefix.length()))
        .sorted()
        .toList();
  }

  public boolean isPaused() {
    return Boolean.TRUE.equals(paused);
  }

  /** Tells whether a pause explains why this job's queue is not read. */
  public boolean stopsQueue(String name, String jobQueue) {
    return isPaused()
        || knownJobs().map(job -> new ResourceNames(name).jobQueue(job)).anyMatch(jobQueue::equals);
  }

  /** Tells whether a pause explains why the schedule or the job with this key does not run. */
  public boolean stopsKey(String key) {
    return isPaused() || knownJobs().map(JobTimer::key).anyMatch(key::equals);
  }

  /** Lists the pauses that are known, the whole queue's first. */
  public List<Paused> pauses(String name) {
    return Stream.concat(
            isPaused() ? Stream.of(new Paused(name, null)) : Stream.empty(),
            knownJobs().map(job -> new Paused(name, job)))
        .toList();
  }

  /** One pause, in the words of every command. The job is null for the whole delay queue. */
  public record Paused(String name, @Nullable String job) {
    public String subject() {
      return job == null ? name : new ResourceNames(name).jobQueue(job);
    }

    public String what() {
      return job == null
          ? name + " is paused, so its consumers and recurring jobs start nothing."
          : "The recurring job " + job + " of " + name + " is paused.";
    }

    public String howToResume() {
      return "Resume it with 'delayq resume " + name + (job == null ? "" : " --job " + job) + "'.";
    }

    public String line() {
      return what() + " " + howToResume();
    }
  }

  private Stream<String> knownJobs() {
    return jobs == null ? Stream.empty() : jobs.stream();
  }

  private static @Nullable Boolean says(Depth marker) {
    Long ready = marker.messages();
    return ready == null ? null : Boolean.valueOf(PauseMarker.saysPaused(ready));
  }
}
