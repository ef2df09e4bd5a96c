package dev.delayq.bench.workload;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.RetryPolicy;
import dev.delayq.bench.measure.Pacer;
import dev.delayq.bench.measure.PendingConfirms;
import dev.delayq.bench.measure.Timeouts;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A JVM with one client and nothing else, so that its threads can be counted. It answers each line
 * from its parent with a figure, and ends with its parent.
 */
final class KindsApplication {
  static final int PER_SECOND = 200;

  /** Longer than the 10 s after which the client ends a thread that has no work. */
  private static final Duration IDLE = Duration.ofSeconds(12);

  private static final Duration PATIENCE = Timeouts.LIMIT.multipliedBy(5);
  private static final String FAILS_ONCE = "fails once";

  /** What the parent can ask, with a number. */
  enum Request {
    /** Opens that many kinds with a consumer each. Answers with the milliseconds. */
    START,
    /** Has each kind handle one keyed message. Answers with the milliseconds. */
    USE_EACH,
    /** Schedules that many messages at a steady rate. Answers with the milliseconds. */
    LOAD,
    PEAK_THREADS,
    IDLE_THREADS
  }

  private final DelayClient.Builder builder;
  private final List<DelayQueue> kinds = new ArrayList<>();
  private final Set<String> awaited = ConcurrentHashMap.newKeySet();
  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();

  private KindsApplication(String uri) {
    builder = DelayClient.builder().uri(uri).name("shop").publishTimeout(PATIENCE);
  }

  @SuppressWarnings("CatchAndPrintStackTrace")
  public static void main(String[] arguments) {
    try {
      new KindsApplication(arguments[0]).obey();
    } catch (Exception failure) {
      failure.printStackTrace();
    } finally {
      // The open client would keep the JVM alive.
      Runtime.getRuntime().halt(0);
    }
  }

  private void obey() throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", -1);
      int number = Integer.parseInt(words[1]);
      System.out.println(
          switch (Request.valueOf(words[0])) {
            case START -> millisOf(() -> start(number));
            case USE_EACH -> millisOf(this::useEach);
            case LOAD -> millisOf(() -> load(number));
            case PEAK_THREADS -> threads.getPeakThreadCount();
            case IDLE_THREADS -> idleThreads();
          });
    }
  }

  private void start(int count) {
    DelayClient client = builder.build();
    for (int i = 0; i < count; i++) {
      DelayQueue kind = client.queue("kind-" + i);
      var unused = kind.consumer().retry(RetryPolicy.standard()).start(this::handle);
      kinds.add(kind);
    }
  }

  private void handle(Delivery delivery) throws IOException {
    if (delivery.attempt() == 1 && delivery.text().equals(FAILS_ONCE)) {
      throw new IOException("as planned");
    }
    awaited.remove(delivery.id());
  }

  private void useEach() throws Exception {
    PendingConfirms confirms = new PendingConfirms();
    for (DelayQueue kind : kinds) {
      confirms.add(kind.scheduleAsync(expect(keyed("soon")), Duration.ofMillis(100)));
    }
    awaitHandled(confirms);
  }

  /** Half are due soon, since the others give the consumers no work during the run. */
  private void load(int messages) throws Exception {
    Random random = new Random(42);
    PendingConfirms confirms = new PendingConfirms();
    Pacer pacer = new Pacer(PER_SECOND);
    for (int i = 0; i < messages; i++) {
      pacer.awaitTurn(i);
      DelayQueue kind = kinds.get(random.nextInt(kinds.size()));
      boolean isSoon = i % 2 == 0;
      Message message = keyed(i % 20 == 0 ? FAILS_ONCE : "succeeds");
      Duration within = isSoon ? Duration.ofSeconds(3) : Duration.ofDays(30);
      Instant due = Instant.now().plusMillis(random.nextLong(within.toMillis()));
      confirms.add(kind.scheduleAsync(isSoon ? expect(message) : message, due));
    }
    awaitHandled(confirms);
  }

  private static Message keyed(String text) {
    return Message.of(text).withKey(UUID.randomUUID().toString());
  }

  private Message expect(Message message) {
    String id = UUID.randomUUID().toString();
    awaited.add(id);
    return message.withId(id);
  }

  private void awaitHandled(PendingConfirms confirms) throws Exception {
    confirms.await();
    Timeouts.await("the messages that are due", PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .until(awaited::isEmpty);
  }

  /** The time without work is what is measured here, so there is no condition to wait on. */
  private int idleThreads() throws InterruptedException {
    Thread.sleep(IDLE.toMillis());
    return threads.getThreadCount();
  }

  private static long millisOf(Runner.Step step) throws Exception {
    long start = System.nanoTime();
    step.run();
    return (System.nanoTime() - start) / 1_000_000;
  }
}
