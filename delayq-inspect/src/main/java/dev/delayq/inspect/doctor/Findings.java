package dev.delayq.inspect.doctor;

import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Collects findings, joining those that differ only in subject: one policy can harm 200 queues. */
final class Findings {
  private final Map<Finding, List<String>> subjects = new LinkedHashMap<>();

  void error(Code code, String subject, String problem, String remedy) {
    add(Severity.ERROR, code, subject, problem, remedy);
  }

  void warning(Code code, String subject, String problem, String remedy) {
    add(Severity.WARNING, code, subject, problem, remedy);
  }

  void add(Severity severity, Code code, String subject, String problem, String remedy) {
    add(Finding.of(severity, code, subject, problem, remedy));
  }

  void add(Finding finding) {
    subjects
        .computeIfAbsent(finding.withSubjects(List.of()), key -> new ArrayList<>())
        .addAll(finding.subjects());
  }

  /** Returns the errors, then the warnings. */
  List<Finding> sorted() {
    return all().filter(finding -> finding.severity() != Severity.NOTE).toList();
  }

  List<Finding> notes() {
    return all().filter(finding -> finding.severity() == Severity.NOTE).toList();
  }

  private Stream<Finding> all() {
    return subjects.entrySet().stream()
        .map(each -> each.getKey().withSubjects(each.getValue()))
        .sorted(Comparator.comparing(Finding::severity).thenComparing(Finding::code));
  }
}
