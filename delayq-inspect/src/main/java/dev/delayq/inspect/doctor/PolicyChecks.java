package dev.delayq.inspect.doctor;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.DAYS;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.PauseState;
import dev.delayq.inspect.broker.Role;
import dev.delayq.inspect.doctor.Finding.Code;
import dev.delayq.inspect.doctor.Finding.Severity;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds policies and operator policies that override a queue's arguments in a harmful way. */
record PolicyChecks(
    ExpectedTopology expected, ActualTopology actual, boolean nativeDelay, Findings findings) {
  private static final Pattern MAX_AGE = Pattern.compile("([0-9]{1,9})([YMDhms])");

  private static final String SHIELD =
      " (rabbitmqctl set_policy). Or shield them with the policies from"
          + " 'delayq definitions NAME --shields-only', which"
          + " must have the higher priority.";

  /** RabbitMQ's default. */
  private static final Duration CONSUMER_TIMEOUT = Duration.ofMinutes(30);

  private static final List<String> FEDERATION =
      List.of("federation-upstream", "federation-upstream-set");

  void check() {
    actual.queues().values().forEach(this::check);
    expected.exchanges().forEach(this::checkExchange);
  }

  private void check(QueueInfo queue) {
    switch (queue.role()) {
      case KEYS -> checkRetention(queue);
      // A policy is the way to change how much it keeps.
      case HISTORY -> {}
      case USER_TARGET, DISCARD -> checkExpires(queue);
      case UNROUTED -> checkUnrouted(queue);
      case PAUSE_MARKER -> checkPauseMarker(queue);
      case EXPIRING -> checkExpiringQueue(queue);
      default -> {
        checkTtl(queue);
        checkExpires(queue);
        checkAtLeastOnce(queue);
        checkLength(queue, "max-length");
        checkLength(queue, "max-length-bytes");
        checkDeliveryLimit(queue);
        checkRoutingKey(queue);
      }
    }
    if (queue.isConsumed()) {
      checkConsuming(queue);
    }
  }

  private void checkExchange(String exchange) {
    JsonNode policy = actual.exchangePolicies().getOrDefault(exchange, Json.object());
    Map<String, String> harms = new TreeMap<>();
    // An exchange's own argument wins over a policy.
    if (expected.alternateOf(exchange).isEmpty()) {
      harms.put(
          "alternate-exchange",
          "a message whose next queue is missing goes there instead of waiting for it");
    }
    FEDERATION.forEach(key -> harms.put(key, "messages of another broker can run here as well"));
    harms.forEach(
        (key, harm) -> {
          JsonNode value = policy.path("definition").path(key);
          if (!value.isMissingNode()) {
            findings.warning(
                Code.POLICY_CHANGES_ROUTING,
                exchange,
                problem("Policy", policy.path("name").asText(), key, value, harm),
                narrow(key, "exchanges") + SHIELD);
          }
        });
  }

  /** A policy may be how its owner configures it, so only an overridden argument is a fault. */
  private void checkExpiringQueue(QueueInfo queue) {
    checkExpires(queue);
    checkDeliveryLimit(queue);
    for (String key : List.of("message-ttl", "max-length", "max-length-bytes")) {
      if (queue.policyValue(key).asLong(Long.MAX_VALUE)
          < queue.argument(key).asLong(Long.MAX_VALUE)) {
        Severity severity = queue.argument(key).isNumber() ? Severity.WARNING : Severity.NOTE;
        Code code =
            key.equals("message-ttl") ? Code.POLICY_SHORTENS_TTL : Code.POLICY_LIMITS_LENGTH;
        report(queue, severity, code, key, "the queue keeps less than the application asked for");
      }
    }
    if (queue.argument("max-length").isNumber() && queue.rejectsPublish()) {
      String harm = "a full queue refuses the newest message instead of dropping the oldest";
      report(queue, Severity.ERROR, Code.POLICY_CHANGES_OVERFLOW, "overflow", harm);
    }
    checkAtLeastOnce(queue);
    for (String key : List.of("dead-letter-exchange", "dead-letter-routing-key")) {
      if (queue.argument(key).isMissingNode()
          && queue.policyValue(key).isTextual()
          && !queue.argumentOrPolicy("dead-letter-exchange").isMissingNode()) {
        String harm = "dropped messages are dead-lettered by it";
        report(queue, Severity.NOTE, Code.POLICY_CHANGES_ROUTING, key, harm);
      }
    }
  }

  /** A pause is the marker's length, so whatever takes messages out of it ends the pause. */
  private void checkPauseMarker(QueueInfo queue) {
    String ends = "a pause can end by itself";
    if (queue.policyValue("message-ttl").isNumber()) {
      report(queue, Severity.WARNING, Code.POLICY_SHORTENS_TTL, "message-ttl", ends);
    }
    if (queue.policyValue("expires").isNumber()) {
      report(queue, Severity.WARNING, Code.POLICY_EXPIRES_QUEUE, "expires", ends);
    }
    if (queue.policyValue("max-length").asLong(Long.MAX_VALUE) < PauseState.MARKER_LENGTH) {
      String harm = "the " + PauseState.MARKER_LENGTH + " messages that mark a pause do not fit";
      report(queue, Severity.WARNING, Code.POLICY_LIMITS_LENGTH, "max-length", harm);
    }
    // A consumer that may not count the marker reads it by taking a message and requeueing it.
    if (lowersDeliveryLimit(queue)) {
      report(queue, Severity.WARNING, Code.POLICY_LIMITS_DELIVERIES, "delivery-limit", ends);
    }
    if (queue.delaysRequeues()) {
      report(queue, Severity.WARNING, Code.POLICY_DELAYS_REQUEUES, "delayed-retry-type", ends);
    }
  }

  private void checkUnrouted(QueueInfo queue) {
    if (!actual.isBound(queue)) {
      return;
    }
    checkExpires(queue);
    if (queue.rejectsPublish()) {
      String harm = "the queue that is there to drop messages refuses them, and wait queues stall";
      report(queue, Severity.ERROR, Code.POLICY_CHANGES_OVERFLOW, "overflow", harm);
    } else if (queue.policyValue("dead-letter-exchange").isTextual()) {
      String harm = "a copy of every message is dead-lettered there";
      report(queue, Severity.WARNING, Code.POLICY_CHANGES_ROUTING, "dead-letter-exchange", harm);
    }
  }

  /** Only headers route to a target queue, and delayq's consumer restores the key. */
  private void checkRoutingKey(QueueInfo queue) {
    String key = "dead-letter-routing-key";
    if (queue.role() == Role.WAIT
        && expected.targetIsExchange()
        && queue.policyValue(key).isTextual()) {
      String harm = "the target exchange routes every message by that key instead of its own";
      report(queue, Severity.ERROR, Code.POLICY_CHANGES_ROUTING, key, harm);
    }
  }

  private void checkConsuming(QueueInfo queue) {
    String timeout = "consumer-timeout";
    if (queue.policyValue(timeout).asLong(Long.MAX_VALUE) < CONSUMER_TIMEOUT.toMillis()) {
      String harm = "the broker takes back messages that a consumer has held for that long";
      report(queue, Severity.NOTE, Code.POLICY_SHORTENS_CONSUMER_TIMEOUT, timeout, harm);
    }
    if (queue.delaysRequeues()) {
      String harm =
          "a message that is requeued, as by 'parked list' or a pause, is hidden for a time";
      report(queue, Severity.WARNING, Code.POLICY_DELAYS_REQUEUES, "delayed-retry-type", harm);
    }
    for (String key : FEDERATION) {
      if (queue.policyValue(key).isTextual()) {
        String harm = "messages of another broker come here, without their keys' records";
        report(queue, Severity.WARNING, Code.POLICY_CHANGES_ROUTING, key, harm);
      }
    }
  }

  private void checkTtl(QueueInfo queue) {
    JsonNode ttl = queue.policyValue("message-ttl");
    if (ttl.isNumber() && ttl.asLong() < intendedTtl(queue)) {
      String harm =
          switch (queue.role()) {
            case TARGET ->
                nativeDelay
                    ? "a message with a longer native delay expires as it falls due, and is parked"
                    : "due messages that wait so long for a consumer are parked";
            case PARTITION -> "a group's messages that wait so long go back to the consumed queue";
            case PACKS -> "packs that no consumer takes within that time are dropped";
            case PARKED -> "parked messages are dropped after that time";
            case STRAYS -> "strays are dropped after that time";
            default -> "messages leave longer wait queues early";
          };
      Severity severity =
          queue.role() == Role.PARTITION
              ? Severity.WARNING
              : Severity.errorIf(nativeDelay || queue.role() != Role.TARGET);
      report(queue, severity, Code.POLICY_SHORTENS_TTL, "message-ttl", harm);
    }
  }

  /** A single wait queue may get its TTL from a policy, which must then be at least --queue-ttl. */
  private long intendedTtl(QueueInfo queue) {
    if (queue.argument("message-ttl").isNumber()) {
      return queue.argument("message-ttl").asLong();
    } else if (queue.role() == Role.SINGLE_WAIT) {
      return requireNonNullElse(expected.queueTtl(), Duration.ZERO).toMillis();
    }
    return Long.MAX_VALUE;
  }

  private void checkExpires(QueueInfo queue) {
    if (queue.policyValue("expires").isNumber()) {
      String harm = "a queue that has no consumer for that long is deleted with its messages";
      report(queue, Severity.ERROR, Code.POLICY_EXPIRES_QUEUE, "expires", harm);
    }
  }

  private void checkAtLeastOnce(QueueInfo queue) {
    if (queue.argument("overflow").asText().equals("reject-publish") && !queue.rejectsPublish()) {
      String harm = "at-least-once dead-lettering is off and a crash can lose messages";
      report(queue, Severity.ERROR, Code.AT_MOST_ONCE, "overflow", harm);
    }
  }

  private void checkLength(QueueInfo queue, String key) {
    if (queue.policyValue(key).isNumber() && delaysNatively(queue)) {
      String harm =
          "natively delayed messages count towards the limit, and a full queue "
              + (queue.rejectsPublish()
                  ? "refuses new messages and retries until enough of them have fallen due"
                  : "pushes out due messages, or can hang if it has only delayed ones");
      report(queue, Severity.ERROR, Code.POLICY_LIMITS_LENGTH, key, harm);
    } else if (queue.policyValue(key).isNumber()) {
      String harm =
          queue.rejectsPublish()
              ? "a full queue refuses new messages and holds up those on their way to it"
                  + stallOfOthers(queue)
              : "a full queue pushes out its oldest messages, early or for good";
      report(
          queue, Severity.errorIf(!queue.rejectsPublish()), Code.POLICY_LIMITS_LENGTH, key, harm);
    }
  }

  private String stallOfOthers(QueueInfo queue) {
    return expected.client() == null
            || !List.of(Role.TARGET, Role.PARTITION, Role.PACKS).contains(queue.role())
        ? ""
        : ", which stalls the other queues of the client \"" + expected.client() + "\" too";
  }

  private boolean delaysNatively(QueueInfo queue) {
    return nativeDelay
        && (queue.role() == Role.TARGET || queue.name().equals(expected.holdingQueue()));
  }

  private void checkDeliveryLimit(QueueInfo queue) {
    if (queue.isConsumed() && lowersDeliveryLimit(queue)) {
      String harm =
          switch (queue.role()) {
            case STRAYS -> "a stray can be dropped once it has been tried that often";
            case PARTITION ->
                "a message that is delivered that often goes back to the consumed queue";
            case PACKS -> "a pack can be dropped once it has been delivered that often";
            case PARKED, SUSPECTS ->
                "a parked message can be dropped once it has been listed that often";
            default -> "a message is given up on after fewer crashes and lost connections";
          };
      report(queue, Severity.WARNING, Code.POLICY_LIMITS_DELIVERIES, "delivery-limit", harm);
    }
  }

  private static boolean lowersDeliveryLimit(QueueInfo queue) {
    long limit = queue.policyValue("delivery-limit").asLong(-1);
    return limit >= 0 && limit < queue.argument("delivery-limit").asLong();
  }

  private void checkRetention(QueueInfo queue) {
    String harm =
        "key records can go before a snapshot has them, and their messages are then parked";
    JsonNode maxAge = queue.policyValue("max-age");
    long kept = seconds(maxAge.isMissingNode() ? queue.argument("max-age") : maxAge);
    if (kept
        < Math.min(
            seconds(queue.argument("max-age")),
            DAYS.toSeconds(ExpectedTopology.KEY_HISTORY_DAYS))) {
      report(queue, Severity.ERROR, Code.POLICY_SHORTENS_TTL, "max-age", harm);
    }
    if (queue.policyValue("max-length-bytes").isNumber()) {
      report(queue, Severity.WARNING, Code.POLICY_LIMITS_LENGTH, "max-length-bytes", harm);
    }
  }

  private static long seconds(JsonNode maxAge) {
    Matcher parts = MAX_AGE.matcher(maxAge.asText());
    if (!parts.matches()) {
      return Long.MAX_VALUE;
    }
    long[] unitSeconds = {365 * 86_400, 30 * 86_400, 86_400, 3_600, 60, 1};
    return Long.parseLong(parts.group(1)) * unitSeconds["YMDhms".indexOf(parts.group(2))];
  }

  private void report(QueueInfo queue, Severity severity, Code code, String key, String harm) {
    JsonNode value = queue.policyValue(key);
    JsonNode operatorPolicy = actual.operatorPolicies().get(queue.operatorPolicy());
    boolean byOperator =
        operatorPolicy != null && operatorPolicy.path("definition").path(key).equals(value);
    String problem =
        byOperator
            ? problem("Operator policy", queue.operatorPolicy(), key, value, harm)
            : problem("Policy", queue.policy(), key, value, harm);
    findings.add(severity, code, queue.name(), problem, remedy(queue, key, byOperator));
  }

  private static String problem(String kind, String name, String key, JsonNode value, String harm) {
    String shown =
        List.of("message-ttl", "expires", "consumer-timeout").contains(key)
            ? DelayText.format(Duration.ofMillis(value.asLong()))
            : value.asText();
    return "%s \"%s\" sets %s to %s, so %s.".formatted(kind, name, key, shown, harm);
  }

  private String remedy(QueueInfo queue, String key, boolean byOperator) {
    if (queue.role() == Role.UNROUTED) {
      return TopologyChecks.REPLACE_UNROUTED;
    } else if (byOperator) {
      return narrow(key, "queues")
          + " (rabbitmqctl set_operator_policy). No ordinary policy can shield them from it.";
    }
    boolean canBeShielded =
        expected.queues().containsKey(queue.name())
            || queue.role() == Role.PAUSE_MARKER
            || queue.role() == Role.PARTITION;
    return narrow(key, "queues") + (canBeShielded ? SHIELD : " (rabbitmqctl set_policy).");
  }

  private static String narrow(String key, String what) {
    return "Take " + key + " out of it, or narrow its pattern to leave these " + what + " out";
  }
}
