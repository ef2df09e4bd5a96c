package dev.delayq.internal.strays;

import dev.delayq.Health;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Why strays cannot go on, and until when each kind is left alone. No I/O. Thread-safe. */
final class Setbacks {
  private static final Logger LOG = LoggerFactory.getLogger(Setbacks.class);
  private static final Duration SHOWN_FOR = Duration.ofMinutes(1);

  /** A route on which the broker does not answer takes about a tenth of the consumer's time. */
  private static final int REST_PER_TRY = 10;

  private static final Duration LONGEST_REST = Duration.ofMinutes(2);

  /** Long enough for a stray to come round again, through other strays and other instances. */
  private static final Duration ABSENCE_KEPT_FOR = Duration.ofMinutes(2);

  private record Setback(String words, Deadline shownUntil) {}

  private record Absence(Deadline sureFrom, Deadline forgottenAt) {}

  private final Duration grace;
  private final Ticker ticker;

  /** The empty leg stands for the messages that are of no delay queue. */
  private final Map<Optional<Leg>, Setback> setbacks = new HashMap<>();

  private final Map<String, Deadline> rests = new HashMap<>();
  private final Map<ResourceNames, Absence> deleted = new HashMap<>();

  /** Within the grace, an instance that still has a deleted delay queue declares it again. */
  Setbacks(Duration grace, Ticker ticker) {
    this.grace = grace;
    this.ticker = ticker;
  }

  synchronized boolean isResting(Leg leg) {
    forgetOld();
    return rests.containsKey(nextPart(leg));
  }

  synchronized void failed(Optional<Leg> leg, String words, Duration took) {
    forgetOld();
    Duration rest = Collections.min(List.of(took.multipliedBy(REST_PER_TRY), LONGEST_REST));
    leg.ifPresent(known -> rests.put(nextPart(known), in(rest)));
    Setback setback = new Setback(words, in(rest.plus(SHOWN_FOR)));
    if (setbacks.put(leg, setback) == null) {
      LOG.warn("{}", words);
    }
  }

  synchronized void ended(Leg leg) {
    setbacks.remove(Optional.of(leg));
  }

  /**
   * Takes note of a look at a delay queue, and tells whether it has been deleted for the whole
   * grace. Until then another instance may be scheduling on it, unaware.
   */
  synchronized boolean staysDeleted(ResourceNames owner, boolean isDeleted) {
    forgetOld();
    Absence known = deleted.remove(owner);
    if (isDeleted) {
      deleted.put(
          owner, new Absence(known == null ? in(grace) : known.sureFrom(), in(ABSENCE_KEPT_FOR)));
    }
    return isDeleted && known != null && known.sureFrom().hasPassed();
  }

  /** Returns those of one delay queue, or with null all. */
  synchronized List<Health.Problem> problems(@Nullable RouteNames owner) {
    forgetOld();
    return setbacks.entrySet().stream()
        .filter(
            each ->
                owner == null || each.getKey().map(Leg::owner).filter(owner::equals).isPresent())
        .map(each -> each.getValue().words())
        .distinct()
        .sorted()
        .map(words -> new Health.Problem(Health.Kind.ROUTE_FAILING, words))
        .toList();
  }

  /** The wait queues count as one, or each rest of a delay would take a slow try of its own. */
  private static String nextPart(Leg leg) {
    return leg.restMillis() == 0 ? leg.queue() : "";
  }

  private void forgetOld() {
    rests.values().removeIf(Deadline::hasPassed);
    setbacks.values().removeIf(setback -> setback.shownUntil().hasPassed());
    deleted.values().removeIf(absence -> absence.forgottenAt().hasPassed());
  }

  private Deadline in(Duration time) {
    return Deadline.after(time, ticker);
  }
}
