package dev.delayq.jdbc;

import dev.delayq.Health;
import dev.delayq.jdbc.CallsTable.Failed;
import dev.delayq.jdbc.CallsTable.Head;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the table held when a relay last looked.
 *
 * @param lag the age of the oldest row that is not set aside
 * @param whyLagging what that row waits for
 */
record Backlog(Duration lag, String whyLagging, long setAside, @Nullable String whySetAside) {
  static final Backlog EMPTY = new Backlog(Duration.ZERO, "", 0, null);

  private static final Duration TOLERATED_LAG = Duration.ofSeconds(10);

  private record Waiting(Lane lane, long since, String why) {}

  static Backlog of(long now, List<Head> heads, List<Failed> failed, Predicate<Lane> hasRelay) {
    List<Failed> aside = failed.stream().filter(Failed::areSetAside).toList();
    Waiting oldest =
        Stream.concat(
                heads.stream()
                    .map(head -> new Waiting(head.lane(), head.writtenAt(), "it is not sent yet")),
                failed.stream()
                    .filter(rows -> !rows.areSetAside())
                    .map(rows -> new Waiting(rows.lane(), rows.oldest(), "" + rows.failure())))
            .min(Comparator.comparingLong(Waiting::since))
            .orElse(null);
    return new Backlog(
        Duration.ofMillis(oldest == null ? 0 : Math.max(0, now - oldest.since())),
        oldest == null ? "" : hasRelay.test(oldest.lane()) ? oldest.why() : noRelay(oldest.lane()),
        aside.stream().mapToLong(Failed::count).sum(),
        aside.isEmpty() ? null : aside.get(0).failure());
  }

  List<Health.Problem> problems(String table) {
    List<Health.Problem> problems = new ArrayList<>();
    if (lag.compareTo(TOLERATED_LAG) > 0) {
      problems.add(
          new Health.Problem(
              Health.Kind.OUTBOX_LAGGING,
              "the outbox %s has kept a row for %d s: %s"
                  .formatted(table, lag.toSeconds(), Outcome.oneLine(whyLagging))));
    }
    if (setAside > 0) {
      problems.add(
          new Health.Problem(
              Health.Kind.OUTBOX_ROWS_SET_ASIDE,
              "the outbox %s has set %d %s aside, for example because: %s"
                  .formatted(table, setAside, setAside == 1 ? "row" : "rows", whySetAside)));
    }
    return problems;
  }

  private static String noRelay(Lane lane) {
    return "no relay reaches the broker and has the queue \"%s\" as its writer had it (%s)"
        .formatted(lane.queue(), lane.route());
  }
}
