package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.delayq.DelayQueueException.Reason;
import dev.delayq.devbroker.LocalNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A broker that the application may not configure. */
@Tag("slow")
class ProvisionedIT {
  @RegisterExtension final Fixture test = new Fixture();
  @TempDir Path directory;
  private LocalNode node;
  private String virtualHost;

  @BeforeEach
  void addUser() {
    node = Brokers.administered();
    virtualHost = test.useOwnVirtualHost();
    node.ctl("add_user", test.name, "pw");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void mixedDelaysArriveWhetherOrNotTheDefinitionsHavePacking(boolean have) throws Exception {
    provision((have ? test.builder().packing() : test.builder()).definitions(ofSeconds(2)));
    DelayQueue queue = test.open(restricted().provisionedUpTo(ofSeconds(2)).packing());
    Recorder handler = test.consume(queue);

    Eventually.all(
        IntStream.range(0, 500)
            .mapToObj(i -> queue.scheduleAsync(Message.of("m"), ofMillis(1_000 + i)))
            .toList());

    assertThat(handler.await(500)).hasSize(500);
    assertThat(queue.stats().countsPacks()).isEqualTo(have);
    assertThat(Logs.mentioning(test.name).toString().contains("Only equal delays"))
        .isEqualTo(!have);
    assertThat(queue.health().problems()).isEmpty();
  }

  @Test
  void aUserWithNoConfigurePermissionSchedulesRetriesParksAndCancels() throws Exception {
    provision(test.builder().definitions(ofSeconds(8)));
    // The shield must keep this off our queues, or the messages below would come early.
    node.ctl(
        "set_policy",
        "-p",
        virtualHost,
        "catch-all",
        ".*",
        "{\"message-ttl\":100}",
        "--apply-to",
        "queues");
    DelayQueue queue = test.open(restricted().provisionedUpTo(ofSeconds(8)));
    Recorder handler =
        test.recorder(
            delivery -> {
              if (delivery.attempt() == 1) {
                throw new IOException("once");
              }
              delivery.park("twice");
            });
    queue.consume(handler);

    queue.schedule(Message.of("cancelled").withKey("k"), ofSeconds(4));
    queue.cancel("k");
    Scheduled scheduled = queue.schedule("m", ofMillis(1_250));

    handler.await("m").assertOnTime(scheduled);
    test.events.await("parked m");
    test.events.await("dropped cancelled");
    assertThat(handler.texts()).containsExactly("m", "m");
    assertThat(queue.admin().parked().discard(message -> true)).isOne();
    assertThat(queue.stats().waitingByQueue()).hasSize(17);
    assertThat(queue.health().problems()).isEmpty();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.schedule("m", ofMillis(8_001)))
        .withMessageContaining("provisioned for delays from 0 ms to 8 s");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.consumer().retry(RetryPolicy.fixed(ofSeconds(9))));
    assertThatThrownBy(restricted()::build)
        .isInstanceOf(DelayQueueException.class)
        .hasMessageContaining("provisionedUpTo");
    assertThat(
            test.open()
                .schedule(Message.of("a client that declares agrees").withKey("k"), ofMillis(7_900))
                .id())
        .isNotEmpty();
  }

  @Test
  void aDelayThatWasNotImportedIsRefusedBeforeItIsPublished() throws Exception {
    provision(test.builder().precision(ofSeconds(1)).definitions(ofSeconds(2)).withoutKeys());
    DelayQueue queue = test.open(restricted().precision(ofSeconds(1)).provisionedUpTo(ofHours(1)));

    DelayQueueException failure =
        catchThrowableOfType(DelayQueueException.class, () -> queue.schedule("m", ofSeconds(62)));
    assertThat(failure).hasMessageContainingAll(".wait.1m", "definitions");
    assertThat(test.depth(test.name + ".wait.2s")).isZero();
    assertThat(catchThrowableOfType(DelayQueueException.class, () -> queue.cancel("k")).reason())
        .isEqualTo(Reason.NOT_FOUND);
  }

  @Test
  void aMessageThatKeepsBeingReturnedFailsAsUnroutable() throws Exception {
    provision(test.builder().definitions(ofMillis(100)));
    DelayQueue queue = test.open(restricted().provisionedUpTo(ofMillis(100)));
    test.channel()
        .queueUnbind(
            test.name + ".wait.100ms",
            test.name + ".in",
            "",
            Map.of("x-match", "all", "delayq-in", "100ms"));

    DelayQueueException failure =
        catchThrowableOfType(DelayQueueException.class, () -> queue.schedule("m", ofMillis(100)));

    assertThat(failure.reason()).isEqualTo(Reason.UNROUTABLE);
    assertThat(failure.mayHaveBeenStored()).isFalse();
    assertThat(queue.schedule("other routes work", Duration.ZERO).delay()).isZero();
  }

  @Test
  void anExchangeTargetAndItsConsumerCanBeProvisioned() throws Exception {
    String exchange = test.declareExchange("fanout");
    String bound = test.declareQueue("b(ound", Map.of());
    test.channel().queueBind(bound, exchange, "");
    provision(
        test.builder()
            .targetExchange(exchange)
            .precision(ofSeconds(1))
            .definitions(ofSeconds(1))
            .withConsumerQueue(bound));
    DelayQueue queue =
        test.open(
            restricted()
                .targetExchange(exchange)
                .precision(ofSeconds(1))
                .provisionedUpTo(ofSeconds(1)));
    Recorder handler =
        test.recorder(
            delivery -> {
              if (delivery.attempt() < 3) {
                throw new IOException("the second backoff is longer than what is provisioned");
              }
            });
    queue.consumer().queue(bound).start(handler);

    queue.schedule("m", ofSeconds(1));

    assertThat(handler.await(3)).hasSize(3);
  }

  @Test
  void aUserWithNoConfigurePermissionPausesAndLimitsGroupsWithNoStream() throws Exception {
    provision(
        test.builder()
            .precision(ofSeconds(1))
            .definitions(ofSeconds(2))
            .withoutKeys()
            .withGroups());
    DelayQueue queue =
        test.open(restricted().precision(ofSeconds(1)).provisionedUpTo(ofSeconds(2)));
    Recorder handler = test.recorder();
    ConsumerHandle consumer =
        queue.consumer().prefetch(1).groupRateLimit(1, ofSeconds(1)).start(handler);

    queue.admin().pause();
    Eventually.holds(() -> assertThat(consumer.state()).isEqualTo(ConsumerHandle.State.PAUSED));
    queue.schedule(Message.of("a").withGroup("g"), Duration.ZERO);
    queue.schedule(Message.of("b").withGroup("g"), Duration.ZERO);
    assertThat(handler.calls()).isEmpty();
    queue.admin().resume();

    List<Recorder.Call> calls = handler.await(2);
    assertThat(calls.get(1).at()).isAfterOrEqualTo(calls.get(0).at().plusMillis(950));
    assertThat(queue.admin().purge()).isZero();
  }

  @Test
  void definitionsWithNoPauseMarkerOrPartitionsServeAllElse() throws Exception {
    provision(test.builder().definitions(ofMillis(100)));
    test.channel().queueDelete(test.name + ".paused/all");
    String read = "^" + test.name + "(|\\.(wait|suspects|parked|keys).*)$";
    node.ctl("set_permissions", "-p", virtualHost, test.name, "^$", "\\.in$", read);
    DelayQueue queue = test.open(restricted().provisionedUpTo(ofMillis(100)));
    Recorder handler = test.consume(queue);

    queue.schedule(Message.of("m").withGroup("g"), Duration.ZERO);

    handler.await("m");
    assertThat(queue.health().problems()).isEmpty();
    assertThat(queue.stats().ready()).isZero();
    assertThat(queue.admin().purge()).isZero();
    assertThatThrownBy(queue.admin()::pause).hasMessageContainingAll(".paused/all", "definitions");
    assertThatThrownBy(() -> queue.consumer().groupConcurrency(1).start(handler))
        .hasMessageContainingAll(".groups/0", "definitions");
  }

  private DelayQueue.Builder restricted() {
    return test.builder()
        .uri("amqp://" + test.name + ":pw@127.0.0.1:" + node.port() + "/" + virtualHost);
  }

  private void provision(Definitions definitions) throws IOException {
    test.provision(definitions, directory);
  }
}
