package dev.delayq.spring.internal.health;

import dev.delayq.Health;
import dev.delayq.jdbc.OutboxRelay;
import dev.delayq.spring.internal.outbox.RelayLifecycle;
import dev.delayq.spring.internal.queue.DelayQueues;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.ObjectProvider;

/** The status of this instance, with the pauses and every problem as details. */
public record HealthReport(String status, Map<String, Object> details) {

  public static HealthReport of(DelayQueues queues, ObjectProvider<RelayLifecycle> outbox) {
    List<Health.Problem> all = new ArrayList<>();
    Map<String, List<String>> byQueue = new TreeMap<>();
    List<String> paused = new ArrayList<>();
    queues
        .all()
        .forEach(
            (name, queue) -> {
              Health health = queue.health();
              byQueue.put(name, collect(health, all));
              paused.addAll(health.paused());
            });
    Map<String, Object> details = new LinkedHashMap<>(Map.of("queues", byQueue));
    details.put("paused", paused.stream().sorted().toList());
    for (OutboxRelay relay : outbox.stream().flatMap(each -> each.relay().stream()).toList()) {
      details.put("outbox", collect(relay.health(), all));
      details.put("outboxLagMillis", relay.lag().toMillis());
    }
    all.stream()
        .flatMap(problem -> queues.hintFor(problem.description()).stream())
        .findAny()
        .ifPresent(hint -> details.put("hint", hint));
    boolean isDown = all.stream().anyMatch(problem -> stopsThisInstance(problem.kind()));
    return new HealthReport(isDown ? "DOWN" : "UP", details);
  }

  /** People restart on {@code DOWN}. There is no default, so that a new kind must be judged. */
  private static boolean stopsThisInstance(Health.Kind kind) {
    return switch (kind) {
      case DISCONNECTED, OUTBOX_UNREACHABLE, THREAD_DIED, CLOSED -> true;
      // Every instance sees these at once, and it takes running ones to end them.
      case BROKER_ALARM, OUTBOX_LAGGING, OUTBOX_ROWS_SET_ASIDE -> false;
      // Some messages wait, and the client is trying again by itself.
      case ROUTE_FAILING, REPUBLISH_FAILING, CONSUMER_UNSUBSCRIBED, KEY_STREAM_UNREACHABLE -> false;
      // Work is slow, and a restart would begin it anew.
      case CONSUMER_STALLED, CONSUMER_TIMEOUT, CALLBACKS_BLOCKED, KEY_STREAM_CATCHING_UP -> false;
      case MESSAGES_LATE, NO_CONSUMER, HISTORY_INCOMPLETE -> false;
      // It takes a person to decide, or to mend the rule.
      case KEY_RECORDS_MISSING, RECURRENCE_OVERDUE, RECURRENCE_FAILING -> false;
    };
  }

  private static List<String> collect(Health health, List<Health.Problem> into) {
    List<Health.Problem> problems = health.problems();
    into.addAll(problems);
    return problems.stream().map(each -> each.kind() + ": " + each.description()).toList();
  }
}
