package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A consumer process of the chaos run. It logs each call, and ends with its parent. */
final class ChaosConsumer {

  private static final int HANGS_FOR_EVER = 5_003;

  private ChaosConsumer() {}

  static boolean neverSucceeds(int id) {
    return id % 1_000 == 1 || id == HANGS_FOR_EVER;
  }

  /** Takes the name, the number of queues, the log file, the layout and the addresses. */
  public static void main(String[] arguments) throws IOException {
    // Unbuffered, so that a line is out of the process before its message is acknowledged.
    OutputStream log = Files.newOutputStream(Path.of(arguments[2]));
    List<DelayQueue> queues =
        new ChaosQueues(arguments[0], Integer.parseInt(arguments[1]))
            .open(
                arguments[3],
                Arrays.copyOfRange(arguments, 4, arguments.length),
                defaults -> {},
                endsWithTheProcess -> {});
    AtomicBoolean stalled = new AtomicBoolean();
    obey(
        queues.size(),
        kind -> consumer(queues.get(kind)).start(handler(kind, log, stalled)),
        stalled);
    Runtime.getRuntime().halt(0);
  }

  private static ConsumerBuilder consumer(DelayQueue queue) {
    // The guard would hide an early release, which this run is meant to find.
    return queue
        .consumer()
        .concurrency(4)
        .withoutEarlyGuard()
        .handlerTimeout(ofSeconds(5))
        .retry(RetryPolicy.fixed(ofSeconds(1)).maxAttempts(3));
  }

  private static Handler handler(int kind, OutputStream log, AtomicBoolean stalled) {
    return delivery -> {
      int id = Integer.parseInt(delivery.id());
      boolean isFirst = delivery.attempt() == 1;
      boolean hangs = isFirst && id % 10_000 == 4;
      boolean fails = neverSucceeds(id) || hangs || (isFirst && id % 100 == 2);
      synchronized (log) {
        log.write(
            (id + " " + System.currentTimeMillis() + " " + !fails + " " + kind + "\n")
                .getBytes(UTF_8));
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
  }

  /** Does to every consumer what the parent says, a line at a time, until that ends. */
  private static void obey(int kinds, IntFunction<ConsumerHandle> starter, AtomicBoolean stalled)
      throws IOException {
    ConsumerHandle[] handles = new ConsumerHandle[kinds];
    IntConsumer start =
        kind -> handles[kind] = ChaosQueues.throughFaults(() -> starter.apply(kind));
    IntStream.range(0, kinds).forEach(start);
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      stalled.set(!command.equals("recover"));
      for (int kind = 0; kind < kinds; kind++) {
        ConsumerHandle handle = handles[kind];
        if (command.equals("pause")) {
          handle.pause();
        } else if (command.equals("close")) {
          new Thread(handle::close).start();
        } else if (command.equals("recover") && handle.state() == ConsumerHandle.State.CLOSED) {
          start.accept(kind);
        } else if (command.equals("recover")) {
          handle.resume();
        }
      }
      System.out.println("did " + command);
    }
  }
}
