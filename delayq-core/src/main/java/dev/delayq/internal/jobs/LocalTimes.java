package dev.delayq.internal.jobs;

import dev.delayq.CronParser;
import dev.delayq.Recurrence;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import org.jspecify.annotations.Nullable;

/**
 * Turns local times into instants, by the one rule for daylight saving: a time that is skipped
 * occurs later by the length of the gap, and one that is repeated occurs the first time only.
 */
record LocalTimes(CronParser.Cron times, ZoneId zone) implements Recurrence {

  @Override
  public Instant next(Instant after) {
    LocalDateTime local = LocalDateTime.ofInstant(after, zone);
    ZoneOffsetTransition last = zone.getRules().previousTransition(after.plusNanos(1));
    if (last == null || !after.isBefore(last.getInstant().plus(last.getDuration().abs()))) {
      return firstAfter(local);
    } else if (last.isOverlap()) {
      return firstAfter(last.getDateTimeBefore().minusNanos(1));
    }
    // Times in the gap have been moved to about now, among the later ones.
    LocalDateTime skipped = times.next(local.minus(last.getDuration()));
    return skipped != null && skipped.isBefore(last.getDateTimeAfter())
        ? earlier(instantOf(skipped), firstAfter(local))
        : firstAfter(local);
  }

  private Instant firstAfter(LocalDateTime local) {
    LocalDateTime first = times.next(local);
    ZoneOffsetTransition gap = first == null ? null : zone.getRules().getTransition(first);
    return gap != null && gap.isGap()
        ? earlier(instantOf(first), instantOf(times.next(gap.getDateTimeAfter().minusNanos(1))))
        : instantOf(first);
  }

  private Instant instantOf(@Nullable LocalDateTime local) {
    return local == null ? Instant.MAX : local.atZone(zone).toInstant();
  }

  private static Instant earlier(Instant one, Instant other) {
    return one.isBefore(other) ? one : other;
  }
}
