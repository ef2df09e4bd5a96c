package dev.delayq.console.internal.view;

import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.doctor.Finding;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The doctor's reports on several queues.
 *
 * @param findings the worst first
 * @param unchecked the queues, by what could not be checked in them
 * @param examined how many delay queues it could look at
 */
public record Checkup(
    List<Item> findings,
    Map<String, List<String>> unchecked,
    List<String> problems,
    long examined) {
  public record Item(String queue, Finding finding) {}

  public static Checkup of(Across<DoctorReport> reports) {
    List<Item> findings = new ArrayList<>();
    Map<String, List<String>> unchecked = new TreeMap<>();
    for (DoctorReport report : reports.items()) {
      Stream.concat(report.findings().stream(), report.notes().stream())
          .forEach(finding -> findings.add(new Item(report.name(), finding)));
      for (String what : report.unchecked()) {
        unchecked.computeIfAbsent(what, any -> new ArrayList<>()).add(report.name());
      }
    }
    findings.sort(Comparator.comparing(item -> item.finding().severity()));
    return new Checkup(
        findings,
        unchecked,
        reports.problems(),
        reports.items().stream().filter(report -> report.queues() > 0).count());
  }
}
