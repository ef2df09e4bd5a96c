package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** A consumer process of the chaos run. It logs each call, and ends with its parent. */
final class ChaosConsumer {

  private static final int HANGS_FOR_EVER = 5_003;

  private ChaosConsumer() {}

  static boolean neverSucceeds(int id) {
    return id % 1_000 == 1 || id == HANGS_FOR_EVER;
  }

  static DelayQueue.Builder builder(String name, String layout, String[] addresses) {
    DelayQueue.Builder builder = DelayQueue.builder().name(name).addresses(addresses);
    return switch (layout) {
      case "wait-queues" -> builder;
      case "packing" -> builder.packing();
      case "native" -> builder.nativeDelay();
      case "holding-queue" -> builder.nativeDelay().targetQueue(name);
      default ->
          throw new IllegalArgumentException(
              "chaos.layout is "
                  + layout
                  + "; it must be wait-queues, packing, native or holding-queue");
    };
  }

  /** Takes the queue's name, the log file, the layout and the addresses. */
  public static void main(String[] arguments) throws IOException {
    // Unbuffered, so that a line is out of the process before its message is acknowledged.
    OutputStream log = Files.newOutputStream(Path.of(arguments[1]));
    DelayQueue queue =
        connect(
            builder(
                arguments[0], arguments[2], Arrays.copyOfRange(arguments, 3, arguments.length)));
    // The guard would hide an early release, which this run is meant to find.
    ConsumerBuilder consumer =
        queue
            .consumer()
            .concurrency(4)
            .withoutEarlyGuard()
            .handlerTimeout(ofSeconds(5))
            .retry(RetryPolicy.fixed(ofSeconds(1)).maxAttempts(3));
    AtomicBoolean stalled = new AtomicBoolean();
    Handler handler =
        delivery -> {
          int id = Integer.parseInt(delivery.id());
          boolean isFirst = delivery.attempt() == 1;
          boolean hangs = isFirst && id % 10_000 == 4;
          boolean fails = neverSucceeds(id) || hangs || (isFirst && id % 100 == 2);
          synchronized (log) {
            log.write(
                (id + " " + System.currentTimeMillis() + " " + !fails + "\n").getBytes(UTF_8));
          }
          // Well within the handler timeout, so that no attempt is spent.
          for (int i = 0; i < 300 && stalled.get(); i++) {
            Thread.sleep(10);
          }
          if (id == HANGS_FOR_EVER) {
            new Semaphore(0).acquireUninterruptibly();
          } else if (hangs) {
            new Semaphore(0).acquire();
          } else if (fails) {
            throw new IOException("as planned");
          }
        };
    obey(() -> consumer.start(handler), stalled);
    Runtime.getRuntime().halt(0);
  }

  /** Does what the parent says, a line at a time, until that ends. */
  private static void obey(Supplier<ConsumerHandle> starter, AtomicBoolean stalled)
      throws IOException {
    AtomicReference<ConsumerHandle> handle = new AtomicReference<>();
    Runnable start =
        () ->
            Eventually.holds(
                () -> assertThatNoException().isThrownBy(() -> handle.set(starter.get())));
    start.run();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      stalled.set(!command.equals("recover"));
      if (command.equals("pause")) {
        handle.get().pause();
      } else if (command.equals("close")) {
        new Thread(handle.get()::close).start();
      } else if (command.equals("recover") && handle.get().state() == ConsumerHandle.State.CLOSED) {
        start.run();
      } else if (command.equals("recover")) {
        handle.get().resume();
      }
      System.out.println("did " + command);
    }
  }

  private static DelayQueue connect(DelayQueue.Builder builder) {
    AtomicReference<DelayQueue> queue = new AtomicReference<>();
    Eventually.holds(() -> assertThatNoException().isThrownBy(() -> queue.set(builder.build())));
    return queue.get();
  }
}
