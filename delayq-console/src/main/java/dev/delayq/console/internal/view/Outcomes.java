package dev.delayq.console.internal.view;

import dev.delayq.History;
import dev.delayq.History.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The ends of attempts over a range of time, and how late they began. Filled by one thread. */
public final class Outcomes {
  public static final int COLUMNS = 60;

  /** From the top of a column down, so that trouble is at its foot and can be compared. */
  public static final List<Kind> KINDS =
      List.of(Kind.HANDLED, Kind.SNOOZED, Kind.RETRIED, Kind.PARKED);

  private record Band(String label, long underMillis, String tone) {}

  private static final List<Band> BANDS =
      List.of(
          new Band("<0.1s", 100, "good"),
          new Band("<1s", 1_000, "good"),
          new Band("<10s", 10_000, "good"),
          new Band("<1m", 60_000, "warning"),
          new Band("<10m", 600_000, "warning"),
          new Band("more", Long.MAX_VALUE, "error"));

  /** A part of a column, in a chart that is 100 high. */
  public record Block(int column, double top, double height, Kind kind, long count, Instant from) {}

  private final Instant from;
  private final Duration step;
  private final long[][] counts = new long[COLUMNS][KINDS.size()];
  private final long[] lateness = new long[BANDS.size()];

  public Outcomes(Instant from, Duration length) {
    this.from = from;
    this.step = length.dividedBy(COLUMNS);
  }

  public void add(History.Event event) {
    int kind = KINDS.indexOf(event.kind());
    if (kind >= 0) {
      long column = Duration.between(from, event.at()).toMillis() / step.toMillis();
      counts[(int) Math.max(0, Math.min(COLUMNS - 1, column))][kind]++;
    }
    if (event.lateness().isPresent()) {
      int band = 0;
      while (event.lateness().get().toMillis() >= BANDS.get(band).underMillis()) {
        band++;
      }
      lateness[band]++;
    }
  }

  public Duration step() {
    return step;
  }

  public long total(Kind kind) {
    return Arrays.stream(counts).mapToLong(column -> column[KINDS.indexOf(kind)]).sum();
  }

  public long largestColumn() {
    return Arrays.stream(counts).mapToLong(column -> Arrays.stream(column).sum()).max().orElse(0);
  }

  public List<Block> blocks() {
    double largest = largestColumn();
    List<Block> blocks = new ArrayList<>();
    for (int column = 0; column < COLUMNS; column++) {
      double top = 100;
      for (int kind = KINDS.size() - 1; kind >= 0; kind--) {
        long count = counts[column][kind];
        if (count > 0) {
          // Room is left for each kind to show, however rare it is.
          double height = Math.max(1.5, Math.round(950 * count / largest) / 10.0);
          top -= height;
          Instant start = from.plus(step.multipliedBy(column));
          blocks.add(new Block(column, top, height, KINDS.get(kind), count, start));
        }
      }
    }
    return blocks;
  }

  public Bars lateness() {
    return new Bars(
        IntStream.range(0, BANDS.size())
            .mapToObj(i -> new Bars.Bar(BANDS.get(i).label(), lateness[i], BANDS.get(i).tone()))
            .toList());
  }
}
