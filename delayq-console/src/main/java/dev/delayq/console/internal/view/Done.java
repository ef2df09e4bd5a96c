package dev.delayq.console.internal.view;

import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What an action did. It travels in the address of the next page, which another instance may serve,
 * as a name and numbers: a link cannot put words of its own on a page.
 *
 * @param count how many messages it did that to
 * @param of how many it was asked to
 */
public record Done(What what, long count, long of) {
  public enum What {
    PAUSED("Paused. Consumers stop within about two seconds."),
    JOB_PAUSED("Paused. What the job misses runs once in all when it is resumed."),
    RESUMED("Resumed."),
    CANCELLED("Cancelled."),
    RUN("It is due now, and runs as soon as a consumer is free."),
    MOVED("Moved."),
    TRIGGERED("One more run was asked for. It waits for a run that is under way, or a pause."),
    ENDED("Ended."),
    REPLAYED("Replayed"),
    DISCARDED("Discarded");

    private final String words;

    What(String words) {
      this.words = words;
    }
  }

  public static Done of(What what) {
    return new Done(what, 1, 1);
  }

  public static Optional<Done> in(Query query) {
    return Stream.of(What.values())
        .filter(what -> Words.lower(what).equals(query.text("done")))
        .findAny()
        .map(what -> new Done(what, number(query, "count"), number(query, "of")));
  }

  private static long number(Query query, String name) {
    return query.text(name).matches("\\d{1,15}") ? Long.parseLong(query.text(name)) : 1;
  }

  public Query addTo(Query query) {
    return query
        .with("done", Words.lower(what))
        .with("count", count == 1 ? "" : count)
        .with("of", of == 1 ? "" : of);
  }

  public boolean isComplete() {
    return count >= of;
  }

  public String words() {
    if (what != What.REPLAYED && what != What.DISCARDED) {
      return what.words;
    } else if (isComplete()) {
      return what.words
          + " "
          + Words.count(count, "message")
          + "."
          + (what == What.REPLAYED
              ? " What fails again is parked again, and shows here some seconds later."
              : "");
    }
    return "%s %s of %s. A message is left out if it has gone or another process is looking at it%s."
        .formatted(
            what.words,
            Words.number(count),
            Words.count(of, "message"),
            what == What.REPLAYED ? ", or if its key was cancelled or scheduled again" : "");
  }
}
