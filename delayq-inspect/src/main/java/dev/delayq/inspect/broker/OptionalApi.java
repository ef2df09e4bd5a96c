package dev.delayq.inspect.broker;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The management API, for a caller that must not wait long for it. Thread-safe. */
public final class OptionalApi {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** After a failure the API is left alone for this long, so that a command waits only once. */
  private static final int REST_SECONDS = 5;

  private final @Nullable ManagementApi api;
  private volatile @Nullable DelayQueueException lastFailure;
  private volatile long askAgainAt = System.nanoTime();

  private OptionalApi(@Nullable ManagementApi api, @Nullable DelayQueueException whyAbsent) {
    this.api = api;
    this.lastFailure = whyAbsent;
  }

  /** Tries the default address only beside a standard port; elsewhere it may be a neighbour's. */
  public static OptionalApi of(BrokerAddress broker, @Nullable String uri) {
    return uri == null && !broker.hasStandardPort()
        ? unavailable("The broker's port is not the standard one, so give --management-uri.")
        : new OptionalApi(ManagementApi.impatient(broker, uri), null);
  }

  /** For an application, whose factory gives the virtual host and what the URI leaves out. */
  public static OptionalApi of(ConnectionFactory broker, String uri) {
    return new OptionalApi(ManagementApi.ofApplication(broker, uri), null);
  }

  public static OptionalApi unavailable(String why) {
    return new OptionalApi(null, Failure.of(Reason.UNREACHABLE, why));
  }

  /** Empty if the requests fail or take too long. */
  public <T> Optional<T> ask(Function<ManagementApi, T> requests) {
    return ask(requests, TIMEOUT);
  }

  public <T> Optional<T> ask(Function<ManagementApi, T> requests, Duration timeout) {
    try {
      return Optional.of(require(requests, timeout));
    } catch (DelayQueueException failure) {
      if (failure.reason() == Reason.INTERRUPTED) {
        throw failure;
      }
      return Optional.empty();
    }
  }

  /** Throws if the requests fail or take too long. */
  public <T> T require(Function<ManagementApi, T> requests) {
    return require(requests, TIMEOUT);
  }

  public <T> T require(Function<ManagementApi, T> requests, Duration timeout) {
    ManagementApi asked = api;
    DelayQueueException failure = lastFailure;
    if (asked == null || (failure != null && System.nanoTime() - askAgainAt < 0)) {
      throw requireNonNull(failure);
    }
    FutureTask<T> answer = new FutureTask<>(() -> requests.apply(asked));
    // A thread, because no socket timeout covers a slow name look-up or a trickling answer.
    Thread asker = new Thread(answer, "delayq-management-api");
    asker.setDaemon(true);
    asker.start();
    try {
      T value = answer.get(timeout.toSeconds(), SECONDS);
      lastFailure = null;
      return value;
    } catch (TimeoutException late) {
      failure =
          Failure.of(
              Reason.UNREACHABLE,
              "The management API did not answer within " + timeout.toSeconds() + "s.");
    } catch (ExecutionException failed) {
      failure =
          failed.getCause() instanceof DelayQueueException explained
              ? explained
              : Failure.of(Reason.REFUSED, "Unexpected " + failed.getCause());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw Failure.of(Reason.INTERRUPTED, "Interrupted while asking the management API");
    }
    askAgainAt = System.nanoTime() + SECONDS.toNanos(REST_SECONDS);
    lastFailure = failure;
    throw failure;
  }

  /** Returns the API with only its own timeout for each call. Throws if there is none. */
  public ManagementApi withoutLimit() {
    if (api == null) {
      throw requireNonNull(lastFailure);
    }
    return api;
  }

  /** Says why there was no answer the last time. Empty if there was one. */
  public String whyNot() {
    DelayQueueException failure = lastFailure;
    return failure == null ? "" : String.valueOf(failure.getMessage());
  }
}
