package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.cli.terminal.ExitCode;
import dev.delayq.cli.terminal.Json;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.doctor.Finding;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The doctor's result, as text, as JSON and as an exit code. */
record DoctorView(DoctorReport report) {
  private static final int WIDTH = 100;
  private static final int SUBJECTS_SHOWN = 6;

  ExitCode exitCode() {
    if (count(Severity.ERROR) > 0) {
      return ExitCode.DOCTOR_ERRORS;
    }
    return report.findings().isEmpty() ? ExitCode.OK : ExitCode.DOCTOR_WARNINGS;
  }

  /** The notes are kept apart, since scripts take any finding for a fault. */
  JsonNode json() {
    return ((ObjectNode) Json.of(report)).without("queues");
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (Finding finding :
        Stream.concat(report.findings().stream(), report.notes().stream()).toList()) {
      List<String> subjects = finding.subjects();
      int hidden = Math.max(0, subjects.size() - SUBJECTS_SHOWN);
      String shown = String.join(", ", subjects.subList(0, subjects.size() - hidden));
      lines.add(finding.severity() + " " + Json.name(finding.code()));
      wrap(lines, "  What:   ", finding.problem());
      wrap(lines, "  Where:  ", shown + (hidden > 0 ? " and " + hidden + " more" : ""));
      wrap(lines, "  Remedy: ", finding.remedy());
      // Never wrapped, so that it can be copied.
      finding.commands().forEach(command -> lines.add("  Run:    " + command));
      lines.add("");
    }
    report.unchecked().forEach(reason -> wrap(lines, "Not checked: ", reason));
    String errors = Text.count(count(Severity.ERROR), "error");
    String warnings = Text.count(count(Severity.WARNING), "warning");
    String summary =
        report.findings().isEmpty() ? "no problems found" : errors + " and " + warnings;
    // A note, such as a pause, may be the very answer that the user looks for.
    String notes =
        report.notes().isEmpty()
            ? ""
            : " See the " + Text.count(report.notes().size(), "note") + " above.";
    lines.add(
        "%s: %s in %s.%s"
            .formatted(report.name(), summary, Text.count(report.queues(), "queue"), notes));
    return lines;
  }

  private long count(Severity severity) {
    return report.findings().stream().filter(finding -> finding.severity() == severity).count();
  }

  /** Not picocli's TextTable, which cuts long queue names and reads markup in a policy's name. */
  private static void wrap(List<String> lines, String label, String text) {
    StringBuilder line = new StringBuilder(label);
    for (String word : text.split(" ", -1)) {
      if (line.length() > label.length() && line.length() + 1 + word.length() > WIDTH) {
        lines.add(line.toString());
        line = new StringBuilder(" ".repeat(label.length()));
      }
      line.append(line.length() > label.length() ? " " : "").append(word);
    }
    lines.add(line.toString());
  }
}
