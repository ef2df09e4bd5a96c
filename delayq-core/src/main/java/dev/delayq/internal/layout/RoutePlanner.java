package dev.delayq.internal.layout;

import dev.delayq.internal.format.DelayUnit;
import dev.delayq.internal.format.WaitStep;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits a delay into wait steps, as a clock splits time into hours, minutes and seconds. A delay
 * of 2 h 250 ms is rounded up to 2 h 300 ms, and waits in the 300 ms queue and then the 2 h queue.
 *
 * <p>Only the head of a queue expires, so each wait queue has one TTL and its head is always the
 * next to go. The broker's cost is per hop, and a round delay needs just one. The smallest step
 * comes first, because an {@code Expiration} acts on the first queue only: here it is 250, which
 * undoes the rounding. A message ahead can then hold this one up by less than the precision.
 */
public final class RoutePlanner {
  private static final List<DelayUnit> UNITS = List.of(DelayUnit.values());

  /** The steps, smallest first, and by how much their sum exceeds the delay. */
  record Plan(List<WaitStep> steps, long rounding) {}

  private RoutePlanner() {}

  static Plan plan(long delayMillis, DelayUnit precision) {
    long rounded = roundUp(delayMillis, precision);
    List<WaitStep> steps = new ArrayList<>(4);
    long rest = rounded;
    for (int i = UNITS.size() - 1; rest > 0; i--) {
      DelayUnit unit = UNITS.get(i);
      int count = (int) (rest / unit.millis());
      if (count > 0) {
        steps.add(0, new WaitStep(unit, count));
        rest %= unit.millis();
      }
    }
    return new Plan(steps, rounded - delayMillis);
  }

  /** Returns the last step of a delay in milliseconds, or zero if it takes none. */
  public static long largestStep(long delayMillis, DelayUnit precision) {
    List<WaitStep> steps = plan(delayMillis, precision).steps();
    return steps.isEmpty() ? 0 : steps.get(steps.size() - 1).millis();
  }

  /** Returns every step that a delay up to this long can take, the shortest first. */
  public static List<WaitStep> stepsUpTo(long longestMillis, DelayUnit precision) {
    long longest = roundUp(longestMillis, precision);
    List<WaitStep> steps = new ArrayList<>();
    for (int i = UNITS.indexOf(precision); i < UNITS.size(); i++) {
      DelayUnit unit = UNITS.get(i);
      long most = i + 1 < UNITS.size() ? Math.min(longest, UNITS.get(i + 1).millis() - 1) : longest;
      for (int count = 1; count * unit.millis() <= most; count++) {
        steps.add(new WaitStep(unit, count));
      }
    }
    return steps;
  }

  public static long roundUp(long millis, DelayUnit unit) {
    return (millis + unit.millis() - 1) / unit.millis() * unit.millis();
  }
}
