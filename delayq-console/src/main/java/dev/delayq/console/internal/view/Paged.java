package dev.delayq.console.internal.view;

import java.util.List;

/**
 * One page of a list.
 *
 * @param number from 1
 * @param field the name of the number in a link
 */
public record Paged<T>(List<T> items, int number, int total, String field) {
  private static final int SIZE = 25;

  /** A page beyond the end, as after a discard, is the last one. */
  public static <T> Paged<T> of(List<T> all, Visit visit, String field) {
    long wanted = visit.query().number(field).orElse(1L);
    int number = (int) Math.max(1, Math.min(wanted, (all.size() + SIZE - 1) / SIZE));
    return new Paged<>(
        all.subList((number - 1) * SIZE, Math.min(all.size(), number * SIZE)),
        number,
        all.size(),
        field);
  }

  public static <T> Paged<T> of(List<T> all, Visit visit) {
    return of(all, visit, "page");
  }

  public int first() {
    return (number - 1) * SIZE + 1;
  }

  public int last() {
    return first() + items.size() - 1;
  }
}
