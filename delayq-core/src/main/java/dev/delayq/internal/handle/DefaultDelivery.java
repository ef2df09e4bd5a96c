package dev.delayq.internal.handle;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.BatchHandler;
import dev.delayq.Death;
import dev.delayq.DelayQueueListener;
import dev.delayq.Delivery;
import dev.delayq.Handler;
import dev.delayq.Message;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** What one call of a handler is shown, and the outcome that it asks for. */
public final class DefaultDelivery implements Delivery {

  /** What differs between the kinds of queue. */
  public interface QueueRules {
    /** Returns the retry as it will be made, or throws if it cannot be. */
    Timing checkRetry(Timing timing);

    int attempt(ReceivedMessage received);

    Optional<Duration> queueTtl(ReceivedMessage received);
  }

  /** What the handler asked for, what it threw, and whether it had other messages too. */
  public record Result(
      Retries.@Nullable Decision requested, @Nullable Throwable failure, boolean sharedBatch) {}

  private final ReceivedMessage received;
  private final QueueRules rules;
  private final Clock clock;
  private volatile boolean running;
  private volatile Retries.@Nullable Decision requested;
  private volatile long lateMillis = HistoryRecord.NONE;
  private volatile boolean sharesBatch;
  private volatile boolean isLaterInBatch;
  private volatile @Nullable Map<String, String> logContext;
  private @Nullable Throwable failure;

  public DefaultDelivery(ReceivedMessage received, QueueRules rules, Clock clock) {
    this.received = received;
    this.rules = rules;
    this.clock = clock;
  }

  /**
   * Returns a handler that notes the MDC in which it fails or chooses an outcome. Wrappers go
   * around it, so that their trace ids are noted too.
   */
  public static BatchHandler notingLogContext(BatchHandler handler) {
    return batch -> {
      try {
        handler.handle(batch);
      } catch (Throwable failure) {
        batch.forEach(DefaultDelivery::noteLogContext);
        throw failure;
      }
    };
  }

  /** Like {@link #notingLogContext(BatchHandler)}. */
  public static Handler notingItsLogContext(Handler handler) {
    return delivery -> {
      try {
        handler.handle(delivery);
      } catch (Throwable failure) {
        noteLogContext(delivery);
        throw failure;
      }
    };
  }

  /** Calls the handler once, and leaves each delivery with its {@link #result}. */
  public static void run(
      List<DefaultDelivery> batch, BatchHandler handler, DelayQueueListener listener) {
    for (DefaultDelivery each : batch) {
      long lateness = Math.max(0, each.clock.millis() - each.received.firstDueAt());
      each.lateMillis = lateness;
      each.sharesBatch = batch.size() > 1;
      each.isLaterInBatch = !each.equals(batch.get(0));
      listener.onDelivered(each, Duration.ofMillis(lateness));
      each.running = true;
    }
    try {
      handler.handle(Collections.unmodifiableList(batch));
    } catch (Throwable failure) {
      batch.forEach(each -> each.failure = failure);
    } finally {
      batch.forEach(each -> each.running = false);
    }
  }

  public DelayHeaders delayHeaders() {
    return received.headers();
  }

  long lateMillis() {
    return lateMillis;
  }

  boolean isFirstOfBatch() {
    return !isLaterInBatch;
  }

  int bodyBytes() {
    return received.content().body().length;
  }

  void inHandlersLogContext(Runnable action) {
    Map<String, String> noted = logContext;
    if (noted == null) {
      action.run();
      return;
    }
    Map<String, String> before = requireNonNullElse(MDC.getCopyOfContextMap(), Map.of());
    MDC.setContextMap(noted);
    try {
      action.run();
    } finally {
      MDC.setContextMap(before);
    }
  }

  private static void noteLogContext(Delivery delivery) {
    if (delivery instanceof DefaultDelivery ours) {
      ours.logContext = MDC.getCopyOfContextMap();
    }
  }

  public Result result() {
    return new Result(requested, failure, sharesBatch);
  }

  @Override
  public byte[] body() {
    return received.content().body().clone();
  }

  @Override
  public String text() {
    return received.content().text();
  }

  @Override
  public String id() {
    return received.content().id();
  }

  @Override
  public Map<String, Object> headers() {
    return received.content().headers();
  }

  @Override
  public Optional<String> key() {
    return received.headers().text(HeaderNames.KEY);
  }

  @Override
  public Optional<String> group() {
    return received.group();
  }

  @Override
  public String routingKey() {
    return received.content().routingKey();
  }

  @Override
  public BasicProperties properties() {
    String expiration = received.inbound().properties().getExpiration();
    return UserProperties.of(received.content().properties())
        .builder()
        .expiration(expiration)
        .build();
  }

  @Override
  public Instant dueAt() {
    return Instant.ofEpochMilli(
        received.headers().number(HeaderNames.OCCURRENCE).orElse(received.firstDueAt()));
  }

  @Override
  public int attempt() {
    return rules.attempt(received);
  }

  @Override
  public Optional<Duration> expiration() {
    return received.expiration();
  }

  @Override
  public Optional<Duration> queueTtl() {
    return rules.queueTtl(received);
  }

  @Override
  public Optional<Death> death() {
    // Leaving a wait queue is a death to the broker, but not to a user.
    boolean delayedByUs = received.headers().times().isPresent();
    return Death.of(received.inbound().properties())
        .filter(death -> !delayedByUs || death.reason() != Death.Reason.EXPIRED);
  }

  @Override
  public Message toMessage() {
    return received.content().toMessage(key());
  }

  @Override
  public void retryIn(Duration delay) {
    request(new Retries.Retry(rules.checkRetry(Timing.after(delay))));
  }

  @Override
  public void retryAt(Instant dueAt) {
    request(new Retries.Retry(rules.checkRetry(Timing.at(dueAt, clock.millis()))));
  }

  @Override
  public void snooze(Duration delay) {
    request(new Retries.Snooze(rules.checkRetry(Timing.after(delay))));
  }

  @Override
  public void snoozeUntil(Instant dueAt) {
    request(new Retries.Snooze(rules.checkRetry(Timing.at(dueAt, clock.millis()))));
  }

  @Override
  public void park(String reason) {
    request(new Retries.Park(Text.cut(Checks.given("the reason", reason), Text.FAILURE_BYTES)));
  }

  @Override
  public String toString() {
    return "Delivery[" + Text.quote(id()) + ", attempt " + attempt() + "]";
  }

  private void request(Retries.Decision decision) {
    if (!running) {
      throw new IllegalStateException(
          "the outcome of message "
              + Text.quote(id())
              + " can be chosen only while its handler runs");
    }
    requested = decision;
    noteLogContext(this);
  }
}
