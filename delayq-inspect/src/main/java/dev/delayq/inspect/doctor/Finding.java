package dev.delayq.inspect.doctor;

import java.util.List;

/**
 * A fault with its remedy.
 *
 * @param subjects the queues, exchanges or bindings that have the fault
 * @param commands the shell commands that the remedy refers to
 * @param refusedBy for held messages, the queues, exchanges or bindings that stop them
 */
public record Finding(
    Severity severity,
    Code code,
    String problem,
    String remedy,
    List<String> subjects,
    List<String> commands,
    List<String> refusedBy) {

  static Finding of(Severity severity, Code code, String subject, String problem, String remedy) {
    return new Finding(severity, code, problem, remedy, List.of(subject), List.of(), List.of());
  }

  Finding withCommand(String command) {
    return new Finding(severity, code, problem, remedy, subjects, List.of(command), refusedBy);
  }

  Finding withRefusedBy(List<String> names) {
    return new Finding(severity, code, problem, remedy, subjects, commands, names);
  }

  Finding withSubjects(List<String> names) {
    return new Finding(severity, code, problem, remedy, names, commands, refusedBy);
  }

  /**
   * An error makes messages early, late or lost now. A warning could do so later. A note is about
   * what a sound system has too, so it leaves the exit code alone.
   */
  public enum Severity {
    ERROR,
    WARNING,
    NOTE;

    static Severity errorIf(boolean condition) {
      return condition ? ERROR : WARNING;
    }
  }

  /** Scripts depend on these names. */
  public enum Code {
    QUEUE_DOWN,
    NO_LEADER,
    NODE_TOO_OLD,
    MISSING_EXCHANGE,
    MISSING_QUEUE,
    MISSING_BINDING,
    WRONG_ARGUMENTS,
    POLICY_SHORTENS_TTL,
    POLICY_EXPIRES_QUEUE,
    POLICY_CHANGES_OVERFLOW,
    POLICY_LIMITS_LENGTH,
    POLICY_LIMITS_DELIVERIES,
    POLICY_CHANGES_ROUTING,
    POLICY_DELAYS_REQUEUES,
    POLICY_SHORTENS_CONSUMER_TIMEOUT,
    AT_MOST_ONCE,
    MESSAGES_HELD,
    STRAYS_STAY,
    NO_CONSUMER,
    CONSUMER_STALLED,
    TOO_FEW_REPLICAS,
    REPLICA_OFFLINE,
    MESSAGES_PARKED,
    OUTDATED_QUEUE,
    RECURRENCE_OVERDUE,
    KEY_RECORDS_MISSING,
    PAUSED
  }
}
