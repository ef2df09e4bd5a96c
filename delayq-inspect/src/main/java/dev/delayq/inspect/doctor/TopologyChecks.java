package dev.delayq.inspect.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.Binding;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds missing exchanges, queues and bindings, and queues with the wrong arguments. */
record TopologyChecks(ExpectedTopology expected, ActualTopology actual, Findings findings) {
  private static final String DECLARE =
      "Restart a client that may declare, or import the output of 'delayq definitions' with"
          + " rabbitmqctl import_definitions.";

  static final String REPLACE_UNROUTED =
      "Upgrade every client; one that may declare replaces this queue by itself. If none may,"
          + " import the output of 'delayq definitions', and then delete this queue.";

  /** Arguments that do harm on a queue that is not meant to have them. */
  private static final List<String> HARMFUL =
      List.of(
          "x-expires",
          "x-message-ttl",
          "x-max-length",
          "x-max-length-bytes",
          "x-dead-letter-routing-key");

  /** Wait queues are declared on first use, so only a provisioned one can be missing. */
  void check(List<String> provisioned) {
    checkExchanges();
    checkQueues(provisioned);
    checkBindings(!provisioned.isEmpty());
    for (QueueInfo queue : actual.queues().values()) {
      if (queue.role() == Role.SINGLE_WAIT && queue.hasEffectivePolicy()) {
        checkDeadLettering(queue);
      }
      if (queue.role() == Role.UNROUTED) {
        noteOutdated(queue);
      }
      checkArguments(queue);
    }
  }

  private void noteOutdated(QueueInfo unrouted) {
    boolean inUse = actual.isBound(unrouted);
    findings.add(
        Severity.NOTE,
        Code.OUTDATED_QUEUE,
        unrouted.name(),
        inUse
            ? "A queue of delayq 0.1.0 is in use, which a catch-all policy can turn against it."
            : "A queue of delayq 0.1.0 is no longer in use.",
        inUse ? REPLACE_UNROUTED : "Delete it once no client of 0.1.0 runs. It holds no messages.");
  }

  private void checkExchanges() {
    for (String exchange :
        Stream.concat(expected.exchanges().stream(), expected.strays().stream()).toList()) {
      expected.alternateOf(exchange).ifPresent(strays -> checkAlternate(exchange, strays));
      if (expected.singleWaitQueue() == null && !actual.exchanges().containsKey(exchange)) {
        findings.error(
            Code.MISSING_EXCHANGE,
            exchange,
            "An exchange is missing, so no message can pass through it.",
            DECLARE + " If the application has a single wait queue, add --single-wait-queue.");
      }
    }
    if (expected.targetIsExchange() && !actual.exchanges().containsKey(expected.target())) {
      findings.error(
          Code.MISSING_EXCHANGE,
          expected.target(),
          "The target exchange is missing, so due messages are dropped.",
          "Declare it. " + DECLARE);
    }
  }

  private void checkAlternate(String exchange, String strays) {
    JsonNode found = actual.exchanges().get(exchange);
    if (found != null && !found.at("/arguments/alternate-exchange").asText().equals(strays)) {
      findings.error(
          Code.WRONG_ARGUMENTS,
          exchange,
          "An exchange lacks the alternate exchange \"%s\", so one missing queue stalls all the queues of the client."
              .formatted(strays),
          "Arguments cannot be changed: delete the exchange. " + DECLARE);
    }
  }

  private void checkQueues(List<String> provisioned) {
    for (String queue : missingQueues(provisioned)) {
      if (expected.roleOf(queue) == Role.PAUSE_MARKER) {
        // The definitions of earlier releases have none, and messages do not need it.
        findings.add(
            Severity.NOTE,
            Code.MISSING_QUEUE,
            queue,
            "The pause marker is missing, so a provisioned user cannot pause the consumers.",
            DECLARE);
        continue;
      }
      findings.error(
          Code.MISSING_QUEUE,
          queue,
          "A queue is missing, so messages for it are refused or held.",
          queue.equals(expected.target()) ? ExpectedTopology.LAYOUT_HINT + " " + DECLARE : DECLARE);
    }
  }

  Set<String> missingQueues(List<String> provisioned) {
    Set<String> needed = new LinkedHashSet<>(provisioned);
    if (!expected.targetIsExchange()) {
      needed.add(expected.target());
    }
    Optional.ofNullable(expected.singleWaitQueue()).ifPresent(needed::add);
    for (String queue : expected.queues().keySet()) {
      Role role = expected.roles().get(queue);
      if (role == Role.DISCARD
          || role == Role.STRAYS
          || (role == Role.PARKED && !expected.targetIsExchange())) {
        needed.add(queue);
      }
    }
    List<String> partitions =
        expected.queues().keySet().stream()
            .filter(queue -> expected.roleOf(queue) == Role.PARTITION)
            .toList();
    if (partitions.stream().anyMatch(actual.queues()::containsKey)) {
      needed.addAll(partitions);
    }
    needed.removeAll(actual.queues().keySet());
    if (actual.queues().values().stream()
        .anyMatch(each -> each.role() == Role.UNROUTED && actual.isBound(each))) {
      needed.removeIf(queue -> expected.roles().get(queue) == Role.DISCARD);
    }
    return needed;
  }

  private void checkBindings(boolean provisioned) {
    for (Binding binding : missingBindings(provisioned)) {
      boolean ofHistory = expected.roleOf(binding.destination()) == Role.HISTORY;
      findings.add(
          Severity.errorIf(!ofHistory),
          Code.MISSING_BINDING,
          binding.source() + " -> " + binding.destination(),
          ofHistory
              ? "The history's binding is missing, so nothing is recorded. Messages are not"
                  + " affected."
              : "A binding is missing, so messages that need it are refused or held.",
          DECLARE);
    }
  }

  List<Binding> missingBindings(boolean provisioned) {
    return expected.bindings().stream()
        .filter(binding -> isNeeded(binding, provisioned) && !actual.bindings().contains(binding))
        .toList();
  }

  /** A missing source or destination has its own finding, or is a wait queue not yet in use. */
  private boolean isNeeded(Binding binding, boolean provisioned) {
    if (!actual.exchanges().containsKey(binding.source())) {
      return false;
    } else if (binding.toExchange()) {
      return actual.exchanges().containsKey(binding.destination());
    }
    QueueInfo queue = actual.queues().get(binding.destination());
    return queue != null
        && switch (queue.role()) {
          // A client that may declare binds this queue when it first parks a message.
          case PARKED -> provisioned;
          case TARGET, USER_TARGET -> expected.singleWaitQueue() == null;
          default -> true;
        };
  }

  private void checkArguments(QueueInfo queue) {
    Map<String, Object> arguments = expected.queues().get(queue.name());
    if (arguments == null || queue.role() == Role.HISTORY) {
      return;
    }
    JsonNode declared = Json.of(arguments);
    JsonNode found = queue.metadata().path("arguments");
    List<String> wrong =
        Stream.concat(arguments.keySet().stream(), HARMFUL.stream())
            .distinct()
            // Earlier releases chose their own, and any will do.
            .filter(name -> !name.equals("x-max-age"))
            // As text, because Jackson tells an int from a long of the same value.
            .filter(name -> !declared.path(name).toString().equals(found.path(name).toString()))
            .toList();
    if (!wrong.isEmpty()) {
      String hint =
          queue.role() == Role.TARGET
              ? "If the application names it as its targetQueue, add --target-queue. "
              : "";
      findings.error(
          Code.WRONG_ARGUMENTS,
          queue.name(),
          "A queue differs from what delayq declares in " + String.join(", ", wrong) + ".",
          hint + "Arguments cannot be changed: let the queue drain and delete it. " + DECLARE);
    }
  }

  private void checkDeadLettering(QueueInfo queue) {
    if (queue.argumentOrPolicy("dead-letter-exchange").isMissingNode()) {
      findings.error(
          Code.WRONG_ARGUMENTS,
          queue.name(),
          "The wait queue has no dead-letter exchange, so messages are dropped when they fall"
              + " due.",
          "Give it a policy with dead-letter-exchange \"\" and dead-letter-routing-key \"%s\"."
              .formatted(expected.target()));
    } else if (!queue.isQuorum()
        || !queue.argumentOrPolicy("dead-letter-strategy").asText().equals("at-least-once")
        || !queue.rejectsPublish()) {
      findings.warning(
          Code.AT_MOST_ONCE,
          queue.name(),
          "The wait queue dead-letters at most once, so a crash can lose messages.",
          "Use a quorum queue with dead-letter-strategy at-least-once and overflow"
              + " reject-publish.");
    }
  }
}
