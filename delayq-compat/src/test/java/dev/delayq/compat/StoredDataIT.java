package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;
import static dev.delayq.compat.Samples.keyed;
import static dev.delayq.compat.Samples.plain;
import static dev.delayq.compat.Samples.routed;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.delayq.compat.Program.Client;
import dev.delayq.compat.Program.Content;
import dev.delayq.compat.Program.DelayClient;
import dev.delayq.compat.Program.ExpiringClient;
import dev.delayq.compat.Program.Layout;
import dev.delayq.compat.Program.Parked;
import dev.delayq.compat.Program.Received;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What one version stores, the other reads whole: from each release to this build, and back to the
 * latest, for a rolling upgrade.
 *
 * <p>Delays are hours or more, so a message is certain to be waiting when the reading version takes
 * over. The test then moves it along its route by dead-lettering it.
 */
@ParameterizedClass
@MethodSource("directions")
class StoredDataIT {
  private static final Duration HOURS = Duration.ofHours(2).plusMinutes(30);

  /** One hop for each of the units 1m, 1h, 1d, 30d and 360d. */
  private static final Duration OVER_A_YEAR = HOURS.plusDays(391);

  @AutoClose private static DevBroker broker;

  private final Program writing;
  private final Program reading;
  @AutoClose private BrokerFixture fixture;

  StoredDataIT(Program writing, Program reading) {
    this.writing = writing;
    this.reading = reading;
  }

  static Stream<Arguments> directions() {
    List<Arguments> directions = new ArrayList<>();
    for (Release release : Release.all()) {
      Program old = ProgramLoader.load(release, release.build());
      Program current = ProgramLoader.load(release, Build.current());
      assertThat(ClassPath.locationOf(old.library()))
          .isNotEqualTo(ClassPath.locationOf(current.library()));
      directions.add(argumentSet(release + " writes, this build reads", old, current));
      if (Release.latest().contains(release)) {
        directions.add(argumentSet("this build writes, " + release + " reads", current, old));
      }
    }
    return directions.stream();
  }

  @BeforeAll
  static void startBroker() {
    broker = TestBrokers.start();
  }

  @BeforeEach
  void connect() throws Exception {
    fixture = new BrokerFixture(broker);
  }

  @ParameterizedTest
  @EnumSource
  void waitingMessagesArriveWhole(Layout layout) throws Exception {
    List<Content> contents = List.of(routed("routed"), plain("plain"));
    if (layout == Layout.TARGET_EXCHANGE) {
      fixture.declareTargetExchange(Samples.ROUTING_KEY);
      contents = List.of(routed("routed"));
    }
    Duration delay = layout == Layout.DEFAULT ? OVER_A_YEAR : HOURS;
    List<Tuple> expected = new ArrayList<>();
    try (DelayClient writer = open(writing, layout)) {
      contents.forEach(each -> expected.add(tuple(each, 1, writer.schedule(each, delay))));
    }

    try (DelayClient reader = open(reading, layout)) {
      // This makes the reader declare the same queues, which fails if their arguments differ.
      expected.add(tuple(routed("own"), 1, reader.schedule(routed("own"), delay)));

      assertThat(consumeWaiting(reader, expected.size()))
          .extracting(Received::content, Received::attempt, Received::dueAt)
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  void messagesFallDueByThemselvesAndNotEarly() {
    Duration delay = Duration.ofMillis(1_250);
    try (DelayClient reader = open(reading);
        DelayClient writer = open(writing)) {
      reader.consume();
      Instant start = Instant.now().truncatedTo(MILLIS);
      Instant plainDueAt = writer.schedule(plain("plain"), delay);
      Instant routedDueAt = writer.schedule(routed("routed"), delay);

      assertThat(awaitReceived(reader, 2))
          .allSatisfy(each -> assertThat(each.dueAt()).isAfterOrEqualTo(start.plus(delay)))
          .allSatisfy(each -> assertThat(each.handledAt()).isAfterOrEqualTo(each.dueAt()))
          .extracting(Received::content, Received::dueAt)
          .containsExactlyInAnyOrder(
              tuple(plain("plain"), plainDueAt), tuple(routed("routed"), routedDueAt));
    }
  }

  @Test
  void aWaitingRetryKeepsItsAttemptKeyAndDueTime() {
    Content content = keyed("retry", "order 1");
    Instant start = Instant.now().truncatedTo(MILLIS);
    try (DelayClient writer = open(writing)) {
      writer.schedule(content, Duration.ZERO);
      writer.consumeAndRetry(HOURS);
      await().untilAsserted(() -> assertThat(writer.events()).contains("retry retried"));
    }
    Instant end = Instant.now();

    try (DelayClient reader = open(reading)) {
      Received retry = consumeWaiting(reader, 1).get(0);

      assertThat(retry.content()).isEqualTo(content);
      assertThat(retry.attempt()).isEqualTo(2);
      assertThat(retry.dueAt()).isBetween(start.plus(HOURS), end.plus(HOURS));
    }
  }

  @Test
  void cancelsAndReplacementsAreHonoured() {
    try (DelayClient writer = open(writing)) {
      for (String id : List.of("kept", "cancelled", "replaced", "cancelled-2", "replaced-2")) {
        writer.schedule(keyed(id, "key ü " + id), HOURS);
      }
      writer.cancel("key ü cancelled");
      writer.schedule(keyed("replacement", "key ü replaced"), HOURS);
    }

    try (DelayClient reader = open(reading)) {
      reader.cancel("key ü cancelled-2");
      reader.schedule(keyed("replacement-2", "key ü replaced-2"), HOURS);

      assertThat(consumeWaiting(reader, 7))
          .extracting(Received::content)
          .containsExactlyInAnyOrder(
              keyed("kept", "key ü kept"),
              keyed("replacement", "key ü replaced"),
              keyed("replacement-2", "key ü replaced-2"));
      assertThat(reader.events())
          .containsExactlyInAnyOrder(
              "cancelled dropped CANCELLED",
              "cancelled-2 dropped CANCELLED",
              "replaced dropped REPLACED",
              "replaced-2 dropped REPLACED");
    }
  }

  @Test
  void aMessageThatAConsumerParkedIsListedAndReplayed() {
    Content content = keyed("bad", "order 1");
    List<Parked> asWritten;
    try (DelayClient writer = open(writing)) {
      writer.schedule(content, Duration.ZERO);
      writer.consumeAndPark("no stock");
      await().untilAsserted(() -> assertThat(writer.events()).contains("bad parked"));
      asWritten = writer.parked();
    }
    assertThat(asWritten)
        .extracting(Parked::content, Parked::error, Parked::attempts, Parked::queue)
        .containsExactly(tuple(content, "no stock", 2, fixture.name));

    try (DelayClient reader = open(reading)) {
      await().untilAsserted(() -> assertThat(reader.parked()).isEqualTo(asWritten));
      assertReplays(reader, content);
    }
  }

  @Test
  void aMessageThatTheBrokerParkedIsListedAndReplayed() {
    Content content = routed("rejected");
    try (DelayClient writer = open(writing)) {
      writer.schedule(content, Duration.ZERO);
      await()
          .until(
              () -> {
                fixture.deadLetter(List.of(fixture.name));
                return !writer.parked().isEmpty();
              });
    }

    try (DelayClient reader = open(reading)) {
      assertThat(await().until(reader::parked, parked -> !parked.isEmpty()))
          .extracting(Parked::content, Parked::queue)
          .containsExactly(tuple(content, fixture.name));
      assertReplays(reader, content);
    }
  }

  @Test
  void expiringMessagesKeepTheirTtlsAndStaleOnesDie() {
    Duration queueTtl = Duration.ofDays(1);
    try (ExpiringClient writer = writing.openExpiringQueue(broker.uri(), fixture.name, queueTtl)) {
      writer.publish(routed("stale"), Duration.ofMillis(1));
      writer.publish(routed("routed"), HOURS);
      writer.publish(plain("plain"), HOURS);
    }
    // With a dead-letter target, opening fails unless the queue's arguments match.
    reading.openExpiringQueue(broker.uri(), fixture.name, queueTtl).close();

    try (ExpiringClient dead = reading.openExpiringQueue(broker.uri(), fixture.name + ".dead");
        ExpiringClient reader = reading.openExpiringQueue(broker.uri(), fixture.name)) {
      dead.consume();
      assertThat(awaitReceived(dead, 1))
          .extracting(Received::content, Received::deathReason)
          .containsExactly(tuple(routed("stale"), Optional.of("EXPIRED")));

      reader.consume();
      assertThat(awaitReceived(reader, 2))
          .extracting(Received::content, Received::expiration, Received::queueTtl)
          .containsExactly(
              tuple(routed("routed"), Optional.of(HOURS), Optional.of(queueTtl)),
              tuple(plain("plain"), Optional.of(HOURS), Optional.of(queueTtl)));
    }
  }

  private DelayClient open(Program program) {
    return open(program, Layout.DEFAULT);
  }

  private DelayClient open(Program program, Layout layout) {
    return program.openDelayQueue(broker.uri(), fixture.name, layout);
  }

  /** Checks that this many wait, moves them to the end of their routes, and consumes them. */
  private List<Received> consumeWaiting(DelayClient reader, int count) {
    Map<String, Long> waiting =
        await()
            .alias(count + " messages wait")
            .until(
                reader::waitingByQueue,
                counts -> counts.values().stream().mapToLong(Long::longValue).sum() == count);
    reader.consume();
    await()
        .untilAsserted(
            () -> {
              fixture.deadLetter(waiting.keySet());
              assertThat(reader.received().size() + reader.events().size())
                  .as("messages handled, dropped or parked")
                  .isGreaterThanOrEqualTo(count);
            });
    assertThat(reader.events()).noneMatch(event -> event.endsWith(" parked"));
    return reader.received();
  }

  private static void assertReplays(DelayClient reader, Content content) {
    // A message that was just listed may still be on its way back into the parked queue.
    await().alias("the replay").until(reader::replayParked, replayed -> replayed == 1);
    reader.consume();
    assertThat(awaitReceived(reader, 1))
        .extracting(Received::content, Received::attempt)
        .containsExactly(tuple(content, 1));
    assertThat(reader.parked()).isEmpty();
  }

  private static List<Received> awaitReceived(Client client, int count) {
    await().untilAsserted(() -> assertThat(client.received()).hasSizeGreaterThanOrEqualTo(count));
    return client.received();
  }
}
