package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The names of all that belongs to one delay queue. They are part of the stored format. */
public record ResourceNames(String name) implements RouteNames {
  public static final String WAIT_SUFFIX = "\\.wait\\.[0-9]+(ms|s|m|h|d)";

  private static final int PARTITIONS = 8;

  private static final Pattern ALLOWED = Pattern.compile("[A-Za-z0-9._:-]{1,128}");
  private static final Pattern BROKERS = Pattern.compile("amq(\\..*)?");
  private static final Pattern WAIT_QUEUE = Pattern.compile(".+" + WAIT_SUFFIX);
  private static final Pattern OTHER_QUEUE =
      Pattern.compile(".+\\.(parked|keys|unrouted|flush\\.[0-9a-f]{32})");
  private static final Pattern UNIT_EXCHANGE = Pattern.compile(".+\\.after\\.[0-9]+(ms|s|m|h|d)");

  private static final Pattern JOB = Pattern.compile("[A-Za-z0-9_-]{1,64}");

  private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9._:/-]{1,100}");

  /** No delay queue has a / in its name. */
  private static final String JOB_INFIX = ".job/";

  public ResourceNames {
    if (!ALLOWED.matcher(Checks.given("name", name)).matches() || BROKERS.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "name "
              + Text.quote(name)
              + " is not allowed; use 1 to 128 ASCII letters, digits or . _ - : and do not start"
              + " with \"amq.\"");
    }
    if (WAIT_QUEUE.matcher(name).matches() || OTHER_QUEUE.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "name "
              + Text.quote(name)
              + " could be a queue of another delay queue; it must not end in .parked, .keys,"
              + " .unrouted, .flush.<id> or .wait.<time>");
    }
  }

  /** Checks a queue that is to receive due messages. */
  public static String checkTargetQueue(String option, String queue) {
    if (WAIT_QUEUE.matcher(Checks.printable(option, queue)).matches()) {
      throw new IllegalArgumentException(
          option
              + " "
              + Text.quote(queue)
              + " is named like a wait queue; it must not end in .wait.<time>");
    }
    return queue;
  }

  static String checkJob(String job) {
    if (!JOB.matcher(Checks.given("the job's name", job)).matches()) {
      throw new IllegalArgumentException(
          "job " + Text.quote(job) + " is not allowed; use 1 to 64 ASCII letters, digits, _ or -");
    }
    return job;
  }

  public String jobQueue(String job) {
    return jobQueuePrefix() + checkJob(job);
  }

  public String jobQueuePrefix() {
    return name + JOB_INFIX;
  }

  public boolean isJobQueue(String queue) {
    return queue.startsWith(jobQueuePrefix());
  }

  /** Like {@link #discard}, it has a wait queue's name. */
  public String holding() {
    return waitQueue(WaitStep.HOLDING);
  }

  public String parked() {
    return name + ".parked";
  }

  /** Names the queue for the messages of a consumed queue that keep coming back. */
  public String suspects(String queue) {
    return suspectsPrefix() + asSuffix(queue);
  }

  public String suspectsPrefix() {
    return name + ".suspects/";
  }

  /** Names the queues among which the groups of a consumed queue are divided. */
  public List<String> partitions(String queue) {
    return IntStream.range(0, PARTITIONS)
        .mapToObj(i -> partitionPrefix() + i + "/" + asSuffix(queue))
        .toList();
  }

  public String partitionPrefix() {
    return name + ".groups/";
  }

  /** Names the {@link PauseMarker} of all the delay queue's consumers. */
  public String pauseMarker() {
    return pauseMarkerPrefix() + "all";
  }

  public String pauseMarker(String job) {
    return pauseMarkerPrefix() + "job/" + checkJob(job);
  }

  public String pauseMarkerPrefix() {
    return name + ".paused/";
  }

  public String keys() {
    return name + ".keys";
  }

  /** Names the queue in which mixed packs arrive after their step. */
  public String packs() {
    return name + ".packs/all";
  }

  public String history() {
    return name + ".history/all";
  }

  /**
   * Names the queue that drops what it is given. It has a wait queue's name, which no other delay
   * queue can take and which the shield policies of every release cover.
   */
  public String discard() {
    return name + ".wait.0ms";
  }

  /** Names what format 1 had in place of {@link #discard}. */
  public String unrouted() {
    return name + ".unrouted";
  }

  public String expiringEntry() {
    return name + ".expiring";
  }

  @Override
  public boolean isInnerQueue(String queue) {
    return List.of(parked(), keys(), history(), packs(), unrouted()).contains(queue)
        || Stream.of(suspectsPrefix(), partitionPrefix(), pauseMarkerPrefix())
            .anyMatch(queue::startsWith)
        || isWaitQueue(queue);
  }

  public boolean isInnerExchange(String exchange) {
    return exchange.equals(entry()) || UNIT_EXCHANGE.matcher(exchange).matches();
  }

  private static String asSuffix(String queue) {
    return PLAIN.matcher(queue).matches()
        ? queue
        : UUID.nameUUIDFromBytes(queue.getBytes(UTF_8)).toString();
  }
}
