package dev.delayq;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What one client with many kinds of work costs. The benchmark measures the times. */
@Tag("slow")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ManyKindsIT {
  @RegisterExtension final Fixture test = new Fixture();

  @AutoClose("shutdownNow")
  private final ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();

  private final AtomicReference<List<String>> mostThreads = new AtomicReference<>(List.of());
  private final Set<String> handled = ConcurrentHashMap.newKeySet();
  private LocalNode node;
  private DelayClient client;

  /** Hundreds of queues would slow down a node that other tests share. */
  @BeforeEach
  void startOwnNode() {
    node = test.closeAfter(Brokers.privateNode().start());
    test.use(node.uri());
    client = test.closeAfter(test.clientBuilder().publishTimeout(ofMinutes(2)).build());
    // A thread stays for 10 s after its work, so no peak falls between two samples.
    var unused = sampler.scheduleWithFixedDelay(this::mostThreads, 0, 1, TimeUnit.SECONDS);
  }

  @Test
  void fifteenKindsWithKeysRetriesAndInstantsWithinThirtyDays() {
    List<DelayQueue> kinds = start(15);
    Random random = new Random(1);
    List<Duration> steps = everyStepUpToThirtyDays();
    List<CompletableFuture<Scheduled>> calls = new ArrayList<>();
    // Chance alone would need thousands of messages to touch every wait queue.
    for (Duration step : steps) {
      DelayQueue kind = kinds.get(calls.size() % kinds.size());
      calls.add(kind.scheduleAsync(keyed("step " + step), step));
    }
    for (int i = 0; i < 300; i++) {
      Instant due = Instant.now().plusMillis(random.nextLong(ofDays(30).toMillis()));
      calls.add(kinds.get(i % kinds.size()).scheduleAsync(keyed("instant " + i), due));
    }
    Eventually.all(calls);

    handleInEach(kinds, "fails once", 10);

    assertThat(list("list_connections")).hasSize(3);
    assertThat(list("list_queues"))
        .hasSizeLessThanOrEqualTo(300)
        .filteredOn(queue -> queue.contains(".wait."))
        .hasSameSizeAs(steps);
    assertThat(mostThreads()).as("threads at their peak").hasSizeBetween(1, 60);
  }

  @Test
  void twoHundredKinds() {
    List<DelayQueue> kinds = start(200);

    // One at a time, since each handler that runs needs a thread.
    for (int i = 0; i < kinds.size(); i++) {
      Message message = Message.of("m").withId("m " + i);
      // A few keys open the third connection, and a stream for each kind would take long.
      kinds.get(i).schedule(i % 20 == 0 ? message.withKey("k") : message, ofMillis(100));
    }
    Eventually.holds(() -> assertThat(handled).hasSameSizeAs(kinds));

    assertThat(list("list_connections")).hasSize(3);
    assertThat(mostThreads()).as("threads at their peak").hasSizeBetween(1, 60);
  }

  private List<DelayQueue> start(int count) {
    List<DelayQueue> kinds =
        IntStream.range(0, count).mapToObj(i -> client.queue(test.name + "-" + i)).toList();
    kinds.forEach(kind -> kind.consumer().retry(RetryPolicy.standard()).start(this::handle));
    return kinds;
  }

  private void handle(Delivery delivery) throws IOException {
    if (delivery.attempt() == 1 && delivery.text().startsWith("fails once")) {
      throw new IOException("as planned");
    }
    handled.add(delivery.id());
  }

  private void handleInEach(List<DelayQueue> kinds, String text, int each) {
    List<CompletableFuture<Scheduled>> calls = new ArrayList<>();
    for (int i = 0; i < each; i++) {
      for (DelayQueue kind : kinds) {
        calls.add(kind.scheduleAsync(keyed(text + " " + i), ofMillis(100)));
      }
    }
    List<String> ids = Eventually.all(calls).stream().map(Scheduled::id).toList();
    Eventually.holds(() -> assertThat(handled).containsAll(ids));
  }

  private static Message keyed(String text) {
    return Message.of(text).withKey(text);
  }

  private static List<Duration> everyStepUpToThirtyDays() {
    return Stream.of(
            multiples(ofMillis(100), 9),
            multiples(ofSeconds(1), 59),
            multiples(ofMinutes(1), 59),
            multiples(ofHours(1), 23),
            multiples(ofDays(1), 30))
        .flatMap(steps -> steps)
        .toList();
  }

  private static Stream<Duration> multiples(Duration unit, int most) {
    return IntStream.rangeClosed(1, most).mapToObj(unit::multipliedBy);
  }

  /** Returns the names of the client's threads when there were most of them. */
  private List<String> mostThreads() {
    return mostThreads.accumulateAndGet(
        test.threads(), (most, now) -> now.size() > most.size() ? now : most);
  }

  private List<String> list(String command) {
    return node.ctl(command, "-s", "name").lines().filter(line -> !line.isBlank()).toList();
  }
}
