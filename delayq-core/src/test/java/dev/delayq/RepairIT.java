package dev.delayq;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Things deleted under a live client. */
class RepairIT {
  @RegisterExtension final Fixture test = new Fixture();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "queue .wait.200ms",
        "queue .wait.1s",
        "queue ",
        "exchange .in",
        "exchange .after.100ms",
        "exchange .after.1s",
        "binding .in",
        "binding .after.100ms"
      })
  @Tag("slow")
  void whatIsDeletedIsRepaired(String what) throws Exception {
    // A private node retries a held message in seconds, where another may take three minutes.
    test.use(Brokers.administered().uri());
    DelayQueue queue = test.open(Fixture.watchful(test.builder()));
    Recorder handler = test.consume(queue);
    queue.schedule("before", ofMillis(1_200));
    handler.await("before");

    String name = test.name + what.substring(what.indexOf(' ') + 1);
    if (what.startsWith("queue")) {
      test.channel().queueDelete(name);
    } else if (what.startsWith("exchange")) {
      test.channel().exchangeDelete(name);
    } else if (what.endsWith(".in")) {
      test.channel()
          .queueUnbind(
              test.name + ".wait.200ms", name, "", Map.of("x-match", "all", "delayq-in", "200ms"));
    } else {
      test.channel()
          .queueUnbind(
              test.name + ".wait.1s",
              name,
              "",
              Map.of("x-match", "all", "delayq-after-100ms", "1s"));
    }
    // One without a routing key skips the entry exchange.
    List<String> after = List.of("", "a", "b");
    Eventually.all(
        after.stream()
            .map(
                text -> queue.scheduleAsync(Message.of(text).withRoutingKey(text), ofMillis(1_200)))
            .toList());

    handler.awaitAll(after);
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void aRouteThatCannotBeRepairedHoldsUpNoOtherRouteOfTheSameClient() throws Exception {
    DelayQueue queue = test.open();
    Recorder handler = test.consume(queue);
    queue.schedule("before", ofMillis(300));
    handler.await("before");
    // The entry exchange now returns its messages, and declaring it again is refused.
    test.channel().queueDelete(test.name + ".wait.300ms");
    test.channel().queueDeclare(test.name + ".wait.300ms", true, false, false, Map.of());

    List<String> texts = IntStream.range(0, 50).mapToObj(Integer::toString).toList();
    List<CompletableFuture<Scheduled>> broken = new ArrayList<>();
    List<CompletableFuture<Scheduled>> healthy = new ArrayList<>();
    for (String text : texts) {
      broken.add(queue.scheduleAsync(Message.of("broken").withRoutingKey("key"), ofMillis(300)));
      healthy.add(queue.scheduleAsync(Message.of(text).withRoutingKey("key"), ofMillis(200)));
    }

    Eventually.all(healthy);
    handler.awaitAll(texts);
    assertThat(broken)
        .map(future -> Eventually.failure(future).reason())
        .containsOnly(DelayQueueException.Reason.CONFLICT);
    assertThat(handler.calls()).hasSize(1 + texts.size());
  }
}
