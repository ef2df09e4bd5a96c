package dev.delayq.console.internal.view;

import java.util.List;

/** A chart of labelled counts, which are of messages or else of packs. */
public record Bars(List<Bar> bars, boolean packs) {

  public Bars(List<Bar> bars) {
    this(bars, false);
  }

  /** The tone is a class of the style sheet. */
  public record Bar(String label, long count, String tone) {}

  public long total() {
    return bars.stream().mapToLong(Bar::count).sum();
  }

  /** In pixels. One in a million still shows. */
  public long height(Bar bar) {
    long largest = bars.stream().mapToLong(Bar::count).max().orElse(0);
    return bar.count() == 0 ? 0 : Math.max(2, 140 * bar.count() / largest);
  }
}
