package dev.delayq.compat;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An application that uses delayq, as the tests drive it. No delayq type appears here, because each
 * version of those lives in a class loader of its own.
 */
public interface Program {

  /** Returns the class {@code DelayQueue} that this program is linked with. */
  Class<?> library();

  DelayClient openDelayQueue(String uri, String name, Layout layout);

  /** Opens an expiring queue whose dead letters go to {@code NAME.dead}. */
  ExpiringClient openExpiringQueue(String uri, String name, Duration queueTtl);

  /** Opens an expiring queue that exists, knowing nothing of its settings. */
  ExpiringClient openExpiringQueue(String uri, String name);

  /** An instance with an outbox. Its constructor takes a data source, a URI and a queue's name. */
  interface OutboxClient {
    void schedule(String key, String text, Duration delay) throws SQLException;

    void cancel(String key) throws SQLException;

    void startRelay();

    void flush() throws SQLException, InterruptedException;

    void close();
  }

  /** A running application on the starter. Its constructor takes a list of properties. */
  interface SpringApplication extends AutoCloseable {
    /** Returns a class of core and one of the starter, as this application is linked with them. */
    List<Class<?>> libraries();

    /** Schedules a JSON payload that has this note, in a transaction. The key may be null. */
    void schedule(String queue, String key, String note, Duration delay);

    void cancel(String queue, String key);

    void stop(String lifecycleBean);

    /** Returns "QUEUE KEY NOTE" for each message, with the whole payload if it has changed. */
    List<String> handled();

    /** Returns the occurrences of its job. */
    List<Instant> runs();

    /** Returns the errors of the parked messages. */
    List<String> parked(String queue);

    long replayParked(String queue);

    @Override
    void close();
  }

  /** Where messages wait and arrive. A queue or exchange of the user's is {@code NAME.own}. */
  enum Layout {
    DEFAULT,
    TARGET_QUEUE,
    TARGET_EXCHANGE,
    SINGLE_WAIT_QUEUE
  }

  /** What a publisher puts in a message, all of which the consumer must get. */
  record Content(
      String id,
      String bodyHex,
      Map<String, Object> headers,
      String contentType,
      String correlationId,
      Integer priority,
      Optional<String> key,
      String routingKey) {}

  /** What a handler was given. */
  record Received(
      Content content,
      int attempt,
      Instant dueAt,
      Instant handledAt,
      Optional<Duration> expiration,
      Optional<Duration> queueTtl,
      Optional<String> deathReason) {}

  record Parked(Content content, String error, int attempts, String queue, Instant parkedAt) {}

  interface Client extends AutoCloseable {
    /** Starts a consumer that acknowledges all it gets, with no early guard to hide a fault. */
    void consume();

    List<Received> received();

    @Override
    void close();
  }

  interface DelayClient extends Client {
    /** Returns the due time. */
    Instant schedule(Content content, Duration delay);

    void cancel(String key);

    /** Starts a consumer that asks for a retry after the backoff. */
    void consumeAndRetry(Duration backoff);

    /** Starts a consumer that retries each message once, and then parks it. */
    void consumeAndPark(String reason);

    /** Returns "ID retried", "ID parked" or "ID dropped REASON" for each that the listener saw. */
    List<String> events();

    Map<String, Long> waitingByQueue();

    List<Parked> parked();

    long replayParked();
  }

  interface ExpiringClient extends Client {
    void publish(Content content, Duration ttl);
  }
}
