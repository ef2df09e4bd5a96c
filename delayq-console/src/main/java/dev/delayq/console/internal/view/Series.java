package dev.delayq.console.internal.view;

import dev.delayq.inspect.Fleet.Summary;

/** A recurring job or a schedule, with the state of its queue. */
public record Series(Keyed keyed, Summary queue) {
  public boolean isPaused() {
    return keyed.job().filter(queue.pauses().jobs()::contains).isPresent();
  }

  public boolean mayBePaused() {
    return isPaused() || !queue.pauses().whyUnknown().isEmpty();
  }
}
