package dev.delayq.internal.format;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Death;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An entry of an {@code x-death} header. */
public record XDeath(
    Death.Reason reason,
    String queue,
    String routingKey,
    Instant time,
    Optional<Duration> expiration)
    implements Death {
  private static final Pattern MILLIS = Pattern.compile("[0-9]{1,12}");

  public static Optional<Death> latest(BasicProperties properties) {
    Object header = UserProperties.headersOf(Checks.given("properties", properties)).get("x-death");
    return read(first(header));
  }

  public static List<Death> all(InboundMessage message) {
    return message.header("x-death") instanceof List<?> deaths
        ? deaths.stream().flatMap(each -> read(each).stream()).toList()
        : List.of();
  }

  @SuppressWarnings("JavaUtilDate") // AMQP timestamps are Dates.
  private static Optional<Death> read(@Nullable Object entry) {
    if (!(entry instanceof Map<?, ?> death) || !(death.get("time") instanceof Date time)) {
      return Optional.empty();
    }
    Optional<Duration> expiration =
        Optional.of(text(death.get("original-expiration")))
            .filter(MILLIS.asMatchPredicate())
            .map(millis -> Duration.ofMillis(Long.parseLong(millis)));
    return Optional.of(
        new XDeath(
            reason(text(death.get("reason"))),
            text(death.get("queue")),
            text(first(death.get("routing-keys"))),
            Instant.ofEpochMilli(time.getTime()),
            expiration));
  }

  /** Names the queues that have dead-lettered a message. */
  public static List<String> queues(InboundMessage message) {
    return message.header("x-death") instanceof List<?> deaths
        ? deaths.stream()
            .map(each -> each instanceof Map<?, ?> death ? text(death.get("queue")) : "")
            .toList()
        : List.of();
  }

  /**
   * Returns the routing key with which a message entered the queue of this label, if it died there.
   */
  static Optional<String> routingKeyInto(InboundMessage message, String step) {
    if (message.header("x-death") instanceof List<?> deaths) {
      for (Object each : deaths) {
        if (each instanceof Map<?, ?> death && hasLabel(text(death.get("queue")), step)) {
          return Optional.ofNullable(FieldTables.text(first(death.get("routing-keys"))));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean hasLabel(String queue, String label) {
    return queue.endsWith(".wait." + label) || Destination.queue(queue).label().equals(label);
  }

  private static Death.Reason reason(String word) {
    return switch (word) {
      case "expired" -> Death.Reason.EXPIRED;
      case "rejected" -> Death.Reason.REJECTED;
      case "maxlen" -> Death.Reason.OVER_LENGTH;
      case "delivery_limit" -> Death.Reason.DELIVERY_LIMIT;
      default -> Death.Reason.OTHER;
    };
  }

  private static @Nullable Object first(@Nullable Object value) {
    return value instanceof List<?> list && !list.isEmpty() ? list.get(0) : null;
  }

  private static String text(@Nullable Object value) {
    return requireNonNullElse(FieldTables.text(value), "");
  }
}
