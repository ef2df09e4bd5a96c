package dev.delayq.bench.report;

import dev.delayq.bench.peer.Peer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.DoubleSummaryStatistics;
import java.util.Locale;
import java.util.Map;

/** Renders results as Markdown. */
public final class MarkdownReport {
  private final StringBuilder text = new StringBuilder();
  private final Results results;

  private MarkdownReport(Results results) {
    this.results = results;
  }

  public static String render(Results results, Map<String, String> facts, double scale) {
    MarkdownReport report = new MarkdownReport(results);
    report.text.append("# Benchmark results\n");
    if (scale != 1) {
      report.text.append(
          "\n**Run at scale %s: the sizes named below do not apply.**\n".formatted(number(scale)));
    }
    report.ratios();
    report.figures();
    report.section("Peers", "Peer", "Settings and durability");
    results.peers().forEach(peer -> report.row(peer.toString(), peer.settings()));
    report.section("Set-up", "What", "Which");
    facts.forEach((what, which) -> report.row(what, which));
    return report.text.toString();
  }

  /** Whole numbers from 100 up, and three significant digits below. */
  public static String number(double value) {
    if (Math.abs(value) >= 100) {
      return String.format(Locale.ROOT, "%,d", Math.round(value));
    }
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }

  private void ratios() {
    if (Ratio.REPORTED.stream().anyMatch(ratio -> ratio.in(results).isPresent())) {
      section("Ratios of the medians", "Work", "Peer", "Compared with", "Ratio");
      Ratio.REPORTED.forEach(ratio -> ratio.in(results).ifPresent(value -> ratio(ratio, value)));
    }
  }

  private void ratio(Ratio ratio, double value) {
    row(
        ratio.metric().title(),
        ratio.peer().toString(),
        ratio.other().toString(),
        number(value) + " ×");
  }

  private void figures() {
    section("Figures", "Work", "Peer", "Median", "Range", "Rounds", "Early", "Duplicates");
    for (Metric metric : Metric.values()) {
      String title = metric.title();
      for (Map.Entry<Peer, Series> entry : results.of(metric).entrySet()) {
        figure(title, entry.getKey().toString(), entry.getValue());
        title = "";
      }
    }
  }

  private void figure(String title, String peer, Series series) {
    if (series.failure().isPresent()) {
      row(title, peer, "**failed**: " + series.failure().get(), "", "", "", "");
      return;
    }
    DoubleSummaryStatistics range = series.range();
    row(
        title,
        peer,
        number(series.median()),
        series.rounds() == 1 ? "" : number(range.getMin()) + " to " + number(range.getMax()),
        number(series.rounds()),
        Long.toString(series.early()),
        Long.toString(series.duplicates()));
  }

  private void section(String title, String... columns) {
    text.append("\n## ").append(title).append("\n\n");
    row(columns);
    text.append("|---".repeat(columns.length)).append("|\n");
  }

  private void row(String... cells) {
    for (String cell : cells) {
      text.append("| ").append(cell.replace("|", "\\|").replaceAll("\\s+", " ")).append(' ');
    }
    text.append("|\n");
  }
}
