package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Holds the library to docs/stored-format.md with the plain client alone. What a release has stored
 * must work with every later one, so the literals here may be added to but not changed.
 */
class StoredFormatIT {
  private static final List<String> UNITS =
      List.of("10ms", "100ms", "1s", "1m", "1h", "1d", "30d", "360d");

  @RegisterExtension final Fixture test = new Fixture();
  private final String n = test.name;

  @Test
  void aProducerWrittenFromTheDocsWorksWithTheLibrary() throws Exception {
    declareByHand();
    long due = System.currentTimeMillis() + 1_250;
    Map<String, Object> headers =
        stamp(
            Map.of(
                "delayq-stamp",
                "1 " + n + " " + due + " 1250",
                "delayq-in",
                "300ms",
                "delayq-after-100ms",
                "1s",
                "delayq-after-1s",
                "q:" + n));
    test.publish(
        n + ".in",
        "key",
        new BasicProperties.Builder()
            .deliveryMode(2)
            .messageId("m1")
            .expiration("250")
            .headers(headers)
            .build(),
        "by hand");

    DelayQueue queue = test.open();
    Recorder handler = test.consume(queue);
    queue.schedule("same queues", ofMillis(1_250));

    Delivery delivery = handler.await("by hand").delivery();
    assertThat(delivery.dueAt().toEpochMilli()).isEqualTo(due);
    assertThat(delivery.headers()).isEmpty();
    handler.await("same queues");
  }

  @Test
  void theLibraryWritesTheDocumentedHeadersAndRecords() throws Exception {
    declareByHand();
    DelayQueue queue = test.open();
    Scheduled scheduled = queue.schedule(Message.of("m").withKey("order 1"), ofMillis(1_250));
    queue.cancel("order 1");

    Map<String, String> headers = asText(test.take(n).getProps().getHeaders());
    String writer = headers.get("delayq-token").split(":", -1)[0];

    assertThat(headers.remove("delayq-opened-at")).matches("[0-9]{13}");
    assertThat(headers)
        .isEqualTo(
            Map.of(
                "delayq-stamp",
                "1 " + n + " " + scheduled.dueAt().toEpochMilli() + " 1250",
                "delayq-after-100ms",
                "1s",
                "delayq-after-1s",
                "q:" + n,
                "delayq-key",
                "order 1",
                "delayq-token",
                writer + ":1"));

    List<String> batches = new CopyOnWriteArrayList<>();
    test.channel().basicQos(10);
    test.channel()
        .basicConsume(
            n + ".keys",
            false,
            Map.of("x-stream-offset", "first"),
            (tag, got) -> batches.add(new String(got.getBody(), UTF_8)),
            tag -> {});
    String head = "delayq-keys 1 " + writer + "\n";
    Eventually.holds(
        () ->
            assertThat(String.join("", batches).replace(head, "").lines())
                .containsExactly(
                    "1 open 37 order 1",
                    "2 scheduled %s:1 %d 1 %s"
                        .formatted(writer, scheduled.dueAt().toEpochMilli(), scheduled.id()),
                    "3 commit " + writer + ":1",
                    "4 cancel order 1"));
    assertThat(batches).allMatch(batch -> batch.startsWith(head) && batch.endsWith("\n"));
  }

  @Test
  void keyRecordsAndParkedMessagesWrittenByHandAreUnderstood() throws Exception {
    declareByHand();
    BasicProperties toStream =
        new BasicProperties.Builder().headers(Map.of("delayq-in", "q:" + n + ".keys")).build();
    test.publish(
        n + ".in",
        "",
        toStream,
        "delayq-keys 1 w\n1 open 37 a\n2 open 37 b\n3 from-the-future\n4 cancel a\n");
    for (String key : List.of("a", "b")) {
      Map<String, Object> headers =
          stamp(
              Map.of(
                  "delayq-in",
                  "q:" + n + ".parked",
                  "delayq-key",
                  key,
                  "delayq-token",
                  key.equals("a") ? "w:1" : "w:2",
                  "delayq-opened-at",
                  System.currentTimeMillis(),
                  "delayq-error",
                  "boom",
                  "delayq-attempt",
                  3,
                  "delayq-parked-at",
                  1_000L,
                  "delayq-parked-from",
                  n));
      test.publish(n + ".in", "", new BasicProperties.Builder().headers(headers).build(), key);
    }

    DelayQueue queue = test.open();
    assertThat(queue.admin().parked().peek(1).get(0))
        .extracting(
            ParkedMessage::error,
            ParkedMessage::attempts,
            ParkedMessage::parkedAt,
            ParkedMessage::queue)
        .containsExactly("boom", 3, Instant.ofEpochSecond(1), n);
    Recorder handler = test.consume(queue);
    queue.admin().parked().replay(message -> true);

    handler.await("b");
    assertThat(handler.texts()).containsExactly("b");
    assertThat(queue.admin().parked().peek(10))
        .map(ParkedMessage::dropReason)
        .containsExactly(Optional.of(DropReason.CANCELLED));
  }

  @Test
  void aLaterFormatIsParkedWithWhatItCarries() throws Exception {
    DelayQueue queue = test.open();
    Recorder handler = test.consume(queue);
    test.publish(
        "",
        n,
        new BasicProperties.Builder()
            .headers(Map.of("delayq-stamp", "4 " + n + " any thing", "delayq-new", "kept"))
            .build(),
        "v2");

    Map<String, String> headers = asText(test.take(n + ".parked").getProps().getHeaders());
    assertThat(headers)
        .containsEntry("delayq-stamp", "4 " + n + " any thing")
        .containsEntry("delayq-new", "kept")
        .containsEntry("delayq-parked-from", n)
        .containsKeys("delayq-error", "delayq-parked-at", "delayq-attempt");
    assertThat(handler.calls()).isEmpty();
  }

  private Map<String, Object> stamp(Map<String, Object> more) {
    Map<String, Object> headers = new HashMap<>(Map.of("delayq-stamp", "1 " + n));
    headers.putAll(more);
    return headers;
  }

  private static Map<String, String> asText(Map<String, Object> headers) {
    return headers.entrySet().stream()
        .filter(header -> header.getKey().startsWith("delayq-"))
        .collect(Collectors.toMap(Map.Entry::getKey, header -> header.getValue().toString()));
  }

  /** The broker refuses the library's own declares if any argument differs from these. */
  private void declareByHand() throws Exception {
    Channel channel = test.channel();
    channel.exchangeDeclare(n + ".in", "headers", true);
    for (String unit : UNITS) {
      channel.exchangeDeclare(n + ".after." + unit, "headers", true);
    }
    declare(
        n + ".parked",
        Map.of("x-queue-type", "quorum", "x-delivery-limit", 2147483647),
        "q:" + n + ".parked",
        0);
    declare(
        n + ".keys",
        Map.of(
            "x-queue-type",
            "stream",
            "x-max-age",
            "37D",
            "x-stream-max-segment-size-bytes",
            8000000),
        "q:" + n + ".keys",
        0);
    declare(
        n,
        atLeastOnce(
            Map.of(
                "x-delivery-limit",
                20,
                "x-dead-letter-exchange",
                "",
                "x-dead-letter-routing-key",
                n + ".parked")),
        "q:" + n,
        8);
    declare(
        n + ".wait.300ms",
        atLeastOnce(
            Map.of(
                "x-delivery-limit",
                2147483647,
                "x-message-ttl",
                300,
                "x-dead-letter-exchange",
                n + ".after.100ms")),
        "300ms",
        1);
    declare(
        n + ".wait.1s",
        atLeastOnce(
            Map.of(
                "x-delivery-limit",
                2147483647,
                "x-message-ttl",
                1000,
                "x-dead-letter-exchange",
                n + ".after.1s")),
        "1s",
        2);
  }

  private static Map<String, Object> atLeastOnce(Map<String, Object> more) {
    Map<String, Object> arguments =
        new HashMap<>(
            Map.of(
                "x-queue-type",
                "quorum",
                "x-dead-letter-strategy",
                "at-least-once",
                "x-overflow",
                "reject-publish"));
    arguments.putAll(more);
    return arguments;
  }

  private void declare(String queue, Map<String, Object> arguments, String label, int unitsBefore)
      throws Exception {
    test.channel().queueDeclare(queue, true, false, false, arguments);
    test.channel().queueBind(queue, n + ".in", "", Map.of("x-match", "all", "delayq-in", label));
    for (String unit : UNITS.subList(0, unitsBefore)) {
      test.channel()
          .queueBind(
              queue,
              n + ".after." + unit,
              "",
              Map.of("x-match", "all", "delayq-after-" + unit, label));
    }
  }
}
