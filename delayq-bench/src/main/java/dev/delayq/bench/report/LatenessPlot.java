package dev.delayq.bench.report;

import dev.delayq.bench.peer.Peer;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.HdrHistogram.Histogram;

/** Draws lateness by percentile as SVG, both axes logarithmic. */
public final class LatenessPlot {
  private static final int LEFT = 70;
  private static final int RIGHT = 620;
  private static final int TOP = 50;
  private static final int BOTTOM = 360;
  private static final int NINES = 3;
  private static final int STEPS = 150;

  // The plot has its own background, so it is legible on a light page and on a dark one.
  private static final String HEADER =
      """
      <svg xmlns="http://www.w3.org/2000/svg" width="790" height="420" viewBox="0 0 790 420" \
      font-family="sans-serif" font-size="13" role="img">
      <title>Lateness by percentile</title>
      <style>@media (prefers-color-scheme: dark) {
      rect { fill: #161b22 } text { fill: #e6edf3 } .grid { stroke: #3d444d } }</style>
      <rect width="790" height="420" rx="8" fill="#ffffff"/>
      """;

  private final StringBuilder svg = new StringBuilder(HEADER);
  private final int decades;

  private LatenessPlot(double greatestMillis) {
    decades = Math.max(1, (int) Math.ceil(Math.log10(Math.max(1, greatestMillis))));
  }

  /** Takes histograms of microseconds. */
  public static String render(Map<Peer, Histogram> lateness) {
    LatenessPlot plot =
        new LatenessPlot(
            lateness.values().stream().mapToLong(Histogram::getMaxValue).max().orElse(0) / 1e3);
    plot.axes();
    int legendRow = 0;
    for (Map.Entry<Peer, Histogram> entry : lateness.entrySet()) {
      plot.curve(entry.getKey(), entry.getValue(), legendRow++);
    }
    return plot.svg.append("</svg>\n").toString();
  }

  private void axes() {
    text(
        LEFT,
        28,
        "start",
        "Lateness by percentile: random delays of 0.1 to 10 s at 500 a second (lower is better)");
    for (int decade = 0; decade <= decades; decade++) {
      double millis = Math.pow(10, decade);
      grid(LEFT, y(millis), RIGHT, y(millis));
      text(
          LEFT - 8,
          y(millis) + 4,
          "end",
          decade < 3
              ? MarkdownReport.number(millis) + " ms"
              : MarkdownReport.number(millis / 1e3) + " s");
    }
    for (double percentile : new double[] {0, 50, 90, 99, 99.9}) {
      double x = x(-Math.log10(1 - percentile / 100));
      grid(x, TOP, x, BOTTOM);
      text(x, BOTTOM + 20, "middle", MarkdownReport.number(percentile) + "%");
    }
    text((LEFT + RIGHT) / 2.0, BOTTOM + 44, "middle", "Percentile of messages");
  }

  private void curve(Peer peer, Histogram micros, int legendRow) {
    StringJoiner points = new StringJoiner(" ");
    for (int step = 0; step <= STEPS; step++) {
      double nines = (double) NINES * step / STEPS;
      double millis = micros.getValueAtPercentile(100 - 100 * Math.pow(10, -nines)) / 1e3;
      points.add(point(x(nines), y(millis)));
    }
    line(points.toString(), stroke(peer));
    double y = TOP + 8 + 24 * legendRow;
    line(point(RIGHT + 18, y) + " " + point(RIGHT + 54, y), stroke(peer));
    text(RIGHT + 62, y + 4, "start", peer.toString());
  }

  /** Dashes as well as colours tell the peers apart. */
  private static String stroke(Peer peer) {
    String attributes =
        switch (peer) {
          case DELAYQ,
              DELAYQ_KEYED,
              DELAYQ_PACKED,
              DELAYQ_PACKED_KEYED,
              DELAYQ_OUTBOX,
              DELAYQ_PACKED_OUTBOX,
              DELAYQ_HISTORY,
              DELAYQ_KEYED_HISTORY,
              DELAYQ_PACKED_HISTORY ->
              "stroke=\"#2f81f7\"";
          case DELAYQ_10MS -> "stroke=\"#009e73\"";
          case DELAYQ_NATIVE -> "stroke=\"#8957e5\"";
          case DELAYQ_HOLDING -> "stroke=\"#8957e5\" stroke-dasharray=\"4 2\"";
          case PLAIN -> "stroke=\"#8b949e\" stroke-dasharray=\"12 4\"";
          case BINARY -> "stroke=\"#d55e00\" stroke-dasharray=\"6 4\"";
          case DB_SCHEDULER -> "stroke=\"#c69000\" stroke-dasharray=\"10 3 2 3\"";
          case REDISSON -> "stroke=\"#cc79a7\" stroke-dasharray=\"2 3\"";
        };
    return attributes + " stroke-width=\"2.5\"";
  }

  private static double x(double nines) {
    return LEFT + (RIGHT - LEFT) * nines / NINES;
  }

  /** Less than a millisecond is drawn on the axis. */
  private double y(double millis) {
    return BOTTOM - (BOTTOM - TOP) * Math.log10(Math.max(1, millis)) / decades;
  }

  private void grid(double x1, double y1, double x2, double y2) {
    line(point(x1, y1) + " " + point(x2, y2), "class=\"grid\" stroke=\"#d1d9e0\"");
  }

  private void line(String points, String attributes) {
    svg.append("<polyline fill=\"none\" %s points=\"%s\"/>\n".formatted(attributes, points));
  }

  private void text(double x, double y, String anchor, String label) {
    svg.append(
        String.format(
            Locale.ROOT,
            "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"#1f2328\">%s</text>\n",
            x,
            y,
            anchor,
            label));
  }

  private static String point(double x, double y) {
    return String.format(Locale.ROOT, "%.1f,%.1f", x, y);
  }
}
