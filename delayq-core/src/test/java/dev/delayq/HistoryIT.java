package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A history on a real stream, and deliveries while that stream is in trouble. */
class HistoryIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final String stream = test.name + ".history/all";

  @Test
  void whatAClientRecordsBeforeItClosesIsFoundByAnother() {
    try (DelayQueue producer = test.builder().packing().history(ofHours(1)).build()) {
      Eventually.all(
          IntStream.range(0, 5_000)
              .mapToObj(
                  i ->
                      producer.scheduleAsync(
                          Message.of(new byte[1_000]).withId("m" + i), ofHours(1)))
              .toList());
    }
    DelayQueue reader = test.open(test.builder().history(ofHours(2)));
    List<String> ids = new ArrayList<>();

    History.Coverage coverage =
        everything(reader).forEach(event -> ids.add(event.id().orElseThrow()));

    assertThat(ids).hasSize(5_000).doesNotHaveDuplicates();
    assertThat(coverage.gaps()).isEmpty();
    Instant past = Instant.now().minus(ofHours(1));
    assertThat(reader.admin().history().between(past.minusSeconds(60), past).ofId("m1").events())
        .isEmpty();
    Eventually.holds(
        () ->
            assertThat(Logs.mentioning(stream))
                .anyMatch(line -> line.contains("another retention")));
  }

  @Test
  void messagesGoOnWhileTheStreamIsMissingAndTheHistoryRecovers(@TempDir Path directory)
      throws Exception {
    LocalNode node = Brokers.administered();
    String virtualHost = test.useOwnVirtualHost();
    node.ctl("add_user", test.name, "pw");
    test.provision(test.builder().definitions(ofMillis(100)), directory);
    DelayQueue queue =
        test.open(
            test.builder()
                .uri("amqp://" + test.name + ":pw@127.0.0.1:" + node.port() + "/" + virtualHost)
                .provisionedUpTo(ofMillis(100))
                .history(ofHours(1)));
    Recorder handler = test.consume(queue);

    assertThat(Fixture.awaitProblem(queue, Health.Kind.HISTORY_INCOMPLETE))
        .contains(stream, "definitions");
    queue.schedule(Message.of("m").withId("m"), ofMillis(100));
    handler.await("m");
    assertThat(queue.health().problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.HISTORY_INCOMPLETE);
    Eventually.holds(
        () ->
            assertThat(Logs.mentioning(test.name))
                .anyMatch(line -> line.contains("cannot be written")));

    test.provision(test.builder().history(ofHours(1)).definitions(ofMillis(100)), directory);

    Eventually.holds(() -> assertThat(everything(queue).ofId("m").events()).hasSize(2));
    assertThat(everything(queue).ofId("m").coverage().gaps()).isEmpty();
    assertThat(node.ctl("list_policies", "-p", virtualHost)).contains("3600s");
  }

  @Test
  void aDeletedStreamComesBackAndADeletedQueueTakesItAlong() throws Exception {
    DelayQueue queue = test.open(test.builder().history(ofHours(1)));
    Recorder handler = test.consume(queue);
    Eventually.holds(() -> assertThat(test.exists(stream)).isTrue());
    queue.schedule(Message.of("before").withId("before"), Duration.ZERO);
    Eventually.holds(() -> assertThat(everything(queue).ofId("before").events()).hasSize(2));

    test.channel().queueDelete(stream);
    queue.schedule(Message.of("after").withId("after"), Duration.ZERO);

    handler.await("after");
    Eventually.holds(() -> assertThat(everything(queue).ofId("after").events()).hasSize(2));
    assertThat(everything(queue).ofId("before").events()).isEmpty();

    queue.schedule("last", ofHours(1));
    queue.admin().delete();
    assertThat(everything(queue).ofId("after").events()).isEmpty();
    queue.close();
    assertThat(test.exists(stream)).isFalse();
  }

  @Test
  void messagesGoOnWhileTheHistoryIsNotConfirmed() {
    TcpProxy proxy = test.proxy();
    DelayQueue queue =
        test.open(
            DelayQueue.builder()
                .connectionFactory(test.factoryDiverting("history", proxy))
                .name(test.name)
                .history(ofHours(1)));
    Recorder handler = test.consume(queue);
    everything(queue).ofId("any");
    proxy.holdRequests();

    queue.schedule(Message.of("m").withId("m").withKey("k"), ofMillis(100));
    handler.await("m");
    assertThat(queue.health().problems())
        .map(Health.Problem::kind)
        .isSubsetOf(Health.Kind.HISTORY_INCOMPLETE);

    proxy.releaseRequests();
    Eventually.holds(() -> assertThat(everything(queue).ofId("m").events()).hasSize(2));
  }

  @Test
  void aParkedMessageWithNoIdCanBeChosenAndEdited() throws Exception {
    DelayQueue queue = test.open();
    Recorder handler = test.consume(queue);
    test.publish("", test.name + ".parked", null, "one");
    test.publish("", test.name + ".parked", null, "two");
    String id = queue.admin().parked().peek(2).get(1).id();

    assertThat(
            queue
                .admin()
                .parked()
                .replay(each -> each.id().equals(id), each -> each.withBody(each.text() + "!")))
        .isOne();

    handler.await("two!");
  }

  @Test
  void lookingForKeysDeclaresNoStream() throws Exception {
    DelayQueue queue = test.open();

    assertThat(queue.find("k")).isEmpty();
    assertThat(queue.admin().pending("", 10)).isEmpty();
    assertThat(queue.admin().repeating("", 10)).isEmpty();
    assertThat(queue.admin().countPending(List.of(Instant.now()))).containsExactly(0L, 0L);

    assertThat(test.exists(test.name + ".keys")).isFalse();
    assertThat(test.exists(stream)).isFalse();
  }

  private static History.Search everything(DelayQueue queue) {
    return queue.admin().history().between(Instant.EPOCH, Instant.MAX);
  }
}
