package dev.delayq.console.internal.action;

import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.view.Done;
import dev.delayq.console.internal.work.Progress;
import java.util.function.Function;

/**
 * Something that a person asked for, checked and ready to be done.
 *
 * @param words what it is, for the log, such as {@code pause "orders"}
 * @param passes whether it goes through a parked queue, and so may take minutes
 * @param page where the person goes next, with {@code query}
 */
public record Action(
    String words, boolean passes, String page, Query query, Function<Progress, Done> work) {

  /** Refuses what was typed into a form, with the page that shows the form again. */
  public static final class Mistyped extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String page;

    Mistyped(String page) {
      super(null, null, false, false);
      this.page = page;
    }

    public String page() {
      return page;
    }
  }
}
