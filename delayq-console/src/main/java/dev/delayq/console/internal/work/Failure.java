package dev.delayq.console.internal.work;

import static java.util.Objects.requireNonNullElse;

import dev.delayq.DelayQueueException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.LoggerFactory;

/** Why something could not be shown or done, with the HTTP status that says so. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String title;

  public Failure(int status, String title, String detail) {
    super(detail, null, false, false);
    this.status = status;
    this.title = title;
  }

  public static Failure of(Throwable thrown) {
    String words = requireNonNullElse(thrown.getMessage(), "No reason was given.");
    if (thrown instanceof Failure known) {
      return known;
    } else if (thrown instanceof DelayQueueException broker) {
      return ofBroker(broker, words);
    } else if (thrown instanceof RejectedExecutionException) {
      return busy();
    } else if (thrown instanceof CancellationException) {
      return new Failure(503, "The search was stopped", words);
    } else if (thrown instanceof IllegalArgumentException) {
      return new Failure(400, "That cannot be done", words);
    } else if (thrown instanceof IllegalStateException) {
      return new Failure(409, "That cannot be done now", words);
    }
    LoggerFactory.getLogger(Failure.class).error("The console failed", thrown);
    return new Failure(
        500, "The console failed", "It met a " + thrown.getClass().getName() + ". See the log.");
  }

  static Failure busy() {
    return new Failure(503, "The console is busy", "Try again in a moment.");
  }

  /** Returns this failure with one more sentence. */
  public Failure and(String sentence) {
    return new Failure(status, title, detail() + (detail().endsWith(".") ? " " : ". ") + sentence);
  }

  private static Failure ofBroker(DelayQueueException failure, String words) {
    return switch (failure.reason()) {
      case UNREACHABLE, NOT_SENT -> new Failure(503, "The broker does not answer", words);
      case UNCONFIRMED ->
          new Failure(503, "The broker did not confirm it, so it may have happened", words);
      case NOT_FOUND -> new Failure(404, "It is not there", words);
      case CLOSED, INTERRUPTED -> new Failure(503, "The console is closing", words);
      default -> new Failure(502, "The broker refused", words);
    };
  }

  public int status() {
    return status;
  }

  public String title() {
    return title;
  }

  public String detail() {
    return requireNonNullElse(getMessage(), "");
  }
}
