package dev.delayq.console.internal.view;

import dev.delayq.console.internal.text.Words;
import java.time.Duration;
import java.util.stream.Stream;

/** How far back a page looks in a history. */
public enum Range {
  MINUTES("10 min", Duration.ofMinutes(10)),
  HOUR("1 h", Duration.ofHours(1)),
  DAY("24 h", Duration.ofDays(1)),
  WEEK("7 d", Duration.ofDays(7)),
  MONTH("30 d", Duration.ofDays(30)),
  YEAR("1 y", Duration.ofDays(366));

  private final String label;
  private final Duration length;

  Range(String label, Duration length) {
    this.label = label;
    this.length = length;
  }

  public static Range of(Visit visit, Range otherwise) {
    String asked = visit.query().text("range");
    return Stream.of(values())
        .filter(range -> Words.lower(range).equals(asked))
        .findAny()
        .orElse(otherwise);
  }

  public String label() {
    return label;
  }

  public Duration length() {
    return length;
  }
}
