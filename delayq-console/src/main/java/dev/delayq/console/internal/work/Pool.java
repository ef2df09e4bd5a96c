package dev.delayq.console.internal.work;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** Threads that exist only while there is work. It refuses work when 256 pieces wait. */
public final class Pool implements Executor, AutoCloseable {
  private final ThreadPoolExecutor threads;

  public Pool(String role, int size) {
    threads =
        new ThreadPoolExecutor(
            size,
            size,
            10,
            SECONDS,
            new LinkedBlockingQueue<>(256),
            work -> {
              Thread thread = new Thread(work, "delayq-console-" + role);
              thread.setDaemon(true);
              return thread;
            });
    threads.allowCoreThreadTimeOut(true);
  }

  @Override
  public void execute(Runnable work) {
    threads.execute(work);
  }

  /** Interrupts what runs, and gives it a second to end. */
  @Override
  public void close() {
    threads.shutdownNow();
    try {
      threads.awaitTermination(1, SECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
