package dev.delayq.cli.terminal;

import dev.delayq.inspect.support.Text;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** Shows on standard error that a slow task is still running. A quick task shows nothing. */
final class Progress implements AutoCloseable {
  private final Terminal terminal;
  private final String activity;
  private final long startedAt = System.nanoTime();
  private final AtomicLong messages = new AtomicLong();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private volatile int percent = -1;
  private int shownWidth;
  private boolean closed;

  Progress(Terminal terminal, String activity) {
    this.terminal = terminal;
    this.activity = activity;
    // A terminal overwrites the line, but a log keeps every one.
    long millis = terminal.interactive() ? 500 : 5_000;
    var unused = timer.scheduleWithFixedDelay(this::show, millis, millis, TimeUnit.MILLISECONDS);
  }

  /** Wraps the filter, so that each message that it tests counts as read. */
  <M> Predicate<M> counting(Predicate<M> filter) {
    return message -> {
      messages.incrementAndGet();
      return filter.test(message);
    };
  }

  /** Takes the share that is done, from 0 to 1. */
  void done(double share) {
    percent = (int) (100 * share);
  }

  @Override
  public synchronized void close() {
    closed = true;
    timer.shutdownNow();
    if (shownWidth > 0) {
      terminal.err().print("\r" + " ".repeat(shownWidth) + "\r");
      terminal.err().flush();
    }
  }

  private synchronized void show() {
    if (closed) {
      return;
    }
    long read = messages.get();
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedAt);
    String count = read == 0 ? "" : Text.count(read, "message") + " read, ";
    String line = activity + "... " + count + (percent < 0 ? "" : percent + "%, ") + seconds + "s";
    if (terminal.interactive()) {
      terminal.err().print("\r" + line);
      terminal.err().flush();
      shownWidth = line.length();
    } else {
      terminal.err().println(line);
    }
  }
}
