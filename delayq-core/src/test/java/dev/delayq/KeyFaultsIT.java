package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import com.rabbitmq.client.MessageProperties;
import com.rabbitmq.client.TrafficListener;
import dev.delayq.devbroker.TcpProxy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A key stream that is long, cut off, deleted or cut short. */
@Tag("slow")
class KeyFaultsIT {

  private static final int REPLACEMENTS = Integer.getInteger("delayq.replacements", 250_000);

  @RegisterExtension final Fixture test = new Fixture();
  @TempDir Path directory;
  private final String stream = test.name + ".keys";
  private int fillersWritten;

  private static Message keyed(String key) {
    return Message.of(key).withKey(key);
  }

  @Test
  void ofAKeyThatIsReplacedAgainAndAgainOnlyTheLastMessageRuns() throws Exception {
    DelayQueue queue = test.open();
    queue.schedule(keyed("bystander"), Duration.ZERO);
    StringBuilder batch = new StringBuilder();
    for (long i = 1; i <= REPLACEMENTS; i++) {
      batch.append(2 * i).append(" open 37 busy\n");
      batch.append(2 * i + 1).append(" commit w:").append(2 * i).append('\n');
      if (i % 500 == 0 || i == REPLACEMENTS) {
        append("w", batch.toString());
        batch.setLength(0);
      }
    }
    publishOpenedBy("w:2", "first");
    publishOpenedBy("w:" + 2 * (REPLACEMENTS / 2), "middle");
    publishOpenedBy("w:" + 2 * (REPLACEMENTS - 1), "last but one");
    publishOpenedBy("w:" + 2 * REPLACEMENTS, "last");

    Recorder handler = test.consume(queue);

    handler.await("last");
    assertThat(handler.texts()).containsExactly("bystander", "last");
    test.events.await("dropped", 3);
    assertThat(test.events.starting("dropped")).hasSize(3).allMatch(it -> it.endsWith("REPLACED"));
  }

  @Test
  void afterALostConnectionTheReadResumesAtItsOffset() throws Exception {
    TcpProxy proxy = test.proxy();
    AtomicInteger fillersRead = new AtomicInteger();
    ConnectionFactory factory = test.factoryDiverting("keys", proxy);
    factory.setTrafficListener(new FillerCounter(fillersRead));
    DelayQueue producer = test.open();
    producer.cancel("creates the stream");
    appendFillers(100);
    Recorder handler = test.recorder();
    ConsumerHandle consumer = openWith(factory).consume(handler);
    producer.schedule(keyed("first"), Duration.ZERO);
    handler.await("first");
    assertThat(fillersRead.getAndSet(0)).isGreaterThanOrEqualTo(100);
    consumer.pause();
    producer.schedule(keyed("cancelled"), ofMillis(100));

    proxy.refuse();
    test.events.await("disconnected");
    producer.cancel("cancelled");
    proxy.accept();
    consumer.resume();

    test.events.await("dropped cancelled CANCELLED");
    assertThat(fillersRead.get()).isLessThanOrEqualTo(8);
    assertThat(handler.texts()).containsExactly("first");
  }

  /** The old offset lies beyond the end of the shorter stream, and within the longer one. */
  @ParameterizedTest
  @ValueSource(ints = {0, 60})
  void aStreamThatWasRecreatedDuringAnOutageIsReadAfresh(int fillers) throws Exception {
    TcpProxy proxy = test.proxy();
    DelayQueue producer = test.open();
    producer.cancel("creates the stream");
    appendFillers(30);
    Recorder handler = test.recorder();
    DelayQueue queue = openWith(test.factoryDiverting("keys", proxy));
    ConsumerHandle consumer = queue.consume(handler);
    producer.schedule(keyed("first"), Duration.ZERO);
    handler.await("first");
    Eventually.holds(() -> assertThat(queue.find("first")).isEmpty());
    consumer.pause();

    proxy.refuse();
    test.events.await("disconnected");
    test.channel().queueDelete(stream);
    producer.schedule(keyed("cancelled"), ofMillis(100));
    producer.cancel("cancelled");
    producer.schedule(keyed("kept"), ofMillis(100));
    appendFillers(fillers);
    proxy.accept();
    consumer.resume();

    test.events.await("dropped cancelled CANCELLED");
    handler.await("kept");
    assertThat(handler.texts()).containsExactly("first", "kept");
    assertThat(Logs.mentioning(stream)).anyMatch(line -> line.contains("read afresh"));
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void aLongCatchUpShowsInHealth() throws Exception {
    // amqp-client hands deliveries over on this thread, and confirms on its own.
    ExecutorService deliveries = Executors.newSingleThreadExecutor();
    test.closeAfter(deliveries::shutdownNow);
    CountDownLatch released = new CountDownLatch(1);
    var unused =
        deliveries.submit(
            () -> {
              released.await();
              return null;
            });
    ConnectionFactory factory =
        new ConnectionFactory() {
          @Override
          public Connection newConnection(List<Address> addresses, String name)
              throws IOException, TimeoutException {
            return newConnection(name.endsWith("keys") ? deliveries : null, addresses, name);
          }
        };
    factory.setUri(test.uri());
    DelayQueue queue = openWith(factory);
    queue.schedule(keyed("m"), Duration.ZERO);
    Recorder handler = test.consume(queue);

    assertThat(Fixture.awaitProblem(queue, Health.Kind.KEY_STREAM_CATCHING_UP)).contains(stream);
    assertThat(handler.calls()).isEmpty();
    released.countDown();

    handler.await("m");
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void messagesWhoseRecordsAreGoneAreParkedAndAReplayRunsThem() throws Exception {
    try (DelayQueue producer = test.builder().build()) {
      for (int i = 0; i < 150; i++) {
        producer.schedule(keyed("cancelled " + i), Duration.ZERO);
        producer.cancel("cancelled " + i);
      }
      producer.schedule(keyed("live"), Duration.ZERO);
      producer.schedule(keyed("cancelled later"), Duration.ZERO);
    }
    test.channel().queueDelete(stream);
    DelayQueue queue = test.open();

    Recorder handler = test.consume(queue);

    Eventually.holds(
        () ->
            assertThat(Fixture.awaitProblem(queue, Health.Kind.KEY_RECORDS_MISSING))
                .contains(stream, "152 messages"));
    assertThat(handler.calls()).isEmpty();
    ParkedMessages parked = queue.admin().parked();
    assertThat(parked.peek(200))
        .hasSize(152)
        .allMatch(each -> each.error().contains("may have been cancelled"));
    assertThat(queue.find("live").map(Pending::state)).contains(Pending.State.PARKED);

    queue.cancel("cancelled later");
    assertThat(parked.replay(each -> !each.text().matches("cancelled [0-9]+"))).isOne();
    handler.await("live");
    assertThat(parked.discard(each -> true)).isEqualTo(151);
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
    assertThat(handler.texts()).containsExactly("live");
  }

  @Test
  void aScheduleWhoseRecordsAreGoneIsParkedAndGoesOnAfterAReplayButNotEarly() throws Exception {
    Instant first = Instant.now().plusSeconds(12).truncatedTo(ChronoUnit.SECONDS);
    LocalDateTime local = LocalDateTime.ofInstant(first, ZoneOffset.UTC);
    CronParser parser = any -> after -> after.isBefore(local) ? local : after.plusSeconds(1);
    try (DelayQueue producer = test.builder().cronParser(parser).build()) {
      producer.repeat(keyed("report"), "any", ZoneOffset.UTC);
    }
    test.channel().queueDelete(stream);
    // It stands for a timer that has only ended one of several waits.
    GetResponse timer = takeFromAnyWaitQueue();
    test.publish("", test.name, timer.getProps().builder().expiration(null).build(), "report");
    DelayQueue queue = test.open(test.builder().cronParser(parser));
    Recorder handler = test.recorder();
    queue.consumer().withoutEarlyGuard().start(handler);
    Fixture.awaitProblem(queue, Health.Kind.KEY_RECORDS_MISSING);

    assertThat(queue.admin().parked().replay(each -> true)).isOne();

    assertThat(handler.await(2).get(0).delivery().dueAt()).isEqualTo(first);
    assertThat(queue.find("report").flatMap(Pending::rule)).contains("any");
  }

  private GetResponse takeFromAnyWaitQueue() {
    AtomicReference<GetResponse> timer = new AtomicReference<>();
    DelayQueue counter = test.open();
    Eventually.holds(
        () -> {
          for (String waitQueue : counter.stats().waitingByQueue().keySet()) {
            timer.compareAndSet(
                null, timer.get() == null ? test.channel().basicGet(waitQueue, true) : null);
          }
          assertThat(timer.get()).isNotNull();
        });
    return timer.get();
  }

  /** The broker removes the head for real, here by size and not by age. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whenTheHeadExpiresASnapshotStillTellsAndNothingElseCan(boolean hasSnapshots)
      throws Exception {
    declareStream(
        Map.of("x-max-length-bytes", 1_500_000, "x-stream-max-segment-size-bytes", 50_000));
    DelayQueue producer = test.open();
    producer.schedule(keyed("cancelled"), Duration.ZERO);
    producer.cancel("cancelled");
    producer.schedule(keyed("live"), Duration.ZERO);
    try (DelayQueue keeper = Fixture.watchful(test.builder()).build()) {
      if (hasSnapshots) {
        keeper.consumer().queue(test.declareQueue("other", Map.of())).start(delivery -> {});
        Eventually.holds(
            () -> assertThat(keeper.find("live").isPresent() && hasSnapshot()).isTrue());
      }
      for (int i = 0; i < 400; i++) {
        append(
            "filler",
            IntStream.range(0, 500)
                .mapToObj(line -> ++fillersWritten + " mark\n")
                .collect(Collectors.joining()));
        assertThat(!hasSnapshots || keeper.find("live").isPresent()).isTrue();
      }
    }
    Eventually.holds(() -> assertThat(firstBatches(1).get(0)).doesNotContain(" open "));

    Recorder handler = test.consume(test.open());

    if (hasSnapshots) {
      handler.await("live");
      test.events.await("dropped cancelled CANCELLED");
    } else {
      test.events.await("parked", 2);
    }
    assertThat(handler.calls()).hasSize(hasSnapshots ? 1 : 0);
  }

  /**
   * RabbitMQ 4.2 can drop a reader's connection if a segment is about as small as its 4 KiB read
   * buffer, or if the reader subscribes while a segment begins. This avoids both.
   */
  @Test
  void aStreamOfManySegmentsIsReadFromAnywhere() throws Exception {
    int segmentBytes = 20_000;
    declareStream(Map.of("x-stream-max-segment-size-bytes", segmentBytes));
    DelayQueue consumer = test.open(Fixture.watchful(test.builder()));
    test.consume(consumer);

    for (int i = 0; i < 10; i++) {
      consumer.schedule(keyed("key " + i), ofDays(1));
      // So the consumer has subscribed before a segment fills.
      assertThat(consumer.find("key " + i)).isPresent();
      append("filler", ++fillersWritten + " mark " + "x".repeat(segmentBytes) + "\n");
      // The broker begins the next segment only when it has something to put there.
      appendFillers(1);
      try (DelayQueue fresh = test.builder().build()) {
        assertThat(fresh.admin().pending("", 99)).hasSize(i + 1);
      }
    }
    assertThat(Logs.mentioning(stream)).isEmpty();
  }

  @Test
  void aConsumerThatMeetsNoKeyedMessageStillWritesSnapshots() {
    test.open().schedule(keyed("next year"), ofDays(400));

    test.consume(test.open(Fixture.watchful(test.builder())));

    Eventually.holds(() -> assertThat(hasSnapshot()).isTrue());
  }

  @Test
  void tooManyKeysForTheHeapIsAnErrorThatSaysSo() throws Exception {
    test.open().cancel("creates the stream");
    for (int batch = 0; batch < 600; batch++) {
      append(
          "w",
          IntStream.range(0, 1_000)
              .mapToObj(
                  line -> ++fillersWritten + " open 37 " + "k".repeat(200) + fillersWritten + "\n")
              .collect(Collectors.joining()));
    }
    Path output = directory.resolve("output");

    Process child = ChildJvm.start(StartsAJob.class, output, List.of(test.uri(), test.name));
    test.closeAfter(child::destroyForcibly);

    Eventually.holds(() -> assertThat(child.isAlive()).isFalse());
    assertThat(output)
        .content()
        .contains("do not fit in this JVM's heap", "-Xmx")
        .doesNotContain("OutOfMemoryError");
  }

  static final class StartsAJob {
    private StartsAJob() {}

    public static void main(String[] arguments) {
      try (DelayQueue queue = DelayQueue.builder().uri(arguments[0]).name(arguments[1]).build()) {
        try {
          queue.recurring("job", Recurrence.every(ofDays(1)), delivery -> {});
        } finally {
          queue.admin().delete();
        }
      }
    }
  }

  private void declareStream(Map<String, Object> limits) throws Exception {
    Map<String, Object> arguments = new HashMap<>(limits);
    arguments.put("x-queue-type", "stream");
    test.channel().queueDeclare(stream, true, false, false, arguments);
  }

  private boolean hasSnapshot() throws Exception {
    return firstBatches(100).stream().anyMatch(batch -> batch.startsWith("delayq-snapshot"));
  }

  /** Returns at least one, and at most this many. */
  private List<String> firstBatches(int most) throws Exception {
    List<String> batches = new CopyOnWriteArrayList<>();
    String last = UUID.randomUUID().toString();
    test.publish("", stream, MessageProperties.PERSISTENT_TEXT_PLAIN, last);
    try (Channel channel = test.channel().getConnection().createChannel()) {
      channel.basicQos(most);
      channel.basicConsume(
          stream,
          false,
          Map.of("x-stream-offset", "first"),
          (tag, got) -> batches.add(new String(got.getBody(), UTF_8)),
          tag -> {});
      Eventually.holds(() -> assertThat(batches.size() >= most || batches.contains(last)).isTrue());
    }
    return batches;
  }

  private DelayQueue openWith(ConnectionFactory factory) {
    return test.open(
        DelayQueue.builder().name(test.name).listener(test.events).connectionFactory(factory));
  }

  private void appendFillers(int count) throws Exception {
    for (int i = 0; i < count; i++) {
      append("filler", ++fillersWritten + " mark\n");
    }
  }

  private void append(String writer, String records) throws Exception {
    String batch = "delayq-keys 1 " + writer + "\n" + records;
    test.publish("", stream, MessageProperties.PERSISTENT_TEXT_PLAIN, batch);
  }

  private void publishOpenedBy(String token, String text) throws Exception {
    Map<String, Object> headers =
        Map.of(
            "delayq-stamp",
            "1 " + test.name,
            "delayq-key",
            "busy",
            "delayq-token",
            token,
            "delayq-opened-at",
            System.currentTimeMillis());
    test.publish("", test.name, new BasicProperties.Builder().headers(headers).build(), text);
  }

  /** Counts the filler batches that the broker sends. */
  private record FillerCounter(AtomicInteger count) implements TrafficListener {
    @Override
    public void read(Command command) {
      if (new String(command.getContentBody(), UTF_8).startsWith("delayq-keys 1 filler")) {
        count.incrementAndGet();
      }
    }

    @Override
    public void write(Command command) {}
  }
}
