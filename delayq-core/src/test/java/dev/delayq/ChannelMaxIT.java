package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ConnectionFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Connections that may have few channels. */
@Tag("slow")
class ChannelMaxIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final Traffic traffic = new Traffic();

  @Test
  void sixteenChannelsAreEnoughForAConsumerKeysAndAdministration() {
    DelayQueue queue = open(16);

    OtherWork.goesOn(test, queue);
    scheduleOnManyRoutes(queue);

    assertThat(queue.stats().waiting()).isEqualTo(200);
    assertThat(queue.admin().parked().peek(1)).isEmpty();
    assertThat(queue.health().problems()).isEmpty();
    assertThat(test.events.starting("disconnected")).isEmpty();
  }

  @Test
  void fewerAreRefusedAtTheConnect() {
    assertThatThrownBy(() -> open(15))
        .isInstanceOf(DelayQueueException.class)
        .hasMessageContainingAll("channel_max is 15", "at least 16");
  }

  @Test
  void aConsumerThatFindsNoChannelIsRefusedUntilAnotherCloses() {
    DelayQueue queue = open(16);
    List<ConsumerHandle> consumers = new ArrayList<>();

    assertThatThrownBy(
            () -> IntStream.range(0, 16).forEach(i -> consumers.add(queue.consume(delivery -> {}))))
        .hasMessageContaining("raise channel_max");

    consumers.forEach(ConsumerHandle::close);
    Recorder handler = test.consume(queue);
    queue.schedule("m", ofMillis(100));
    handler.await("m");
  }

  @Test
  void manyRoutesShareSixteenChannels() {
    scheduleOnManyRoutes(open(0));

    assertThat(traffic.sent(AMQP.Confirm.Select.class)).hasSizeBetween(1, 16);
  }

  private static void scheduleOnManyRoutes(DelayQueue queue) {
    Eventually.all(
        IntStream.range(0, 200)
            .mapToObj(i -> queue.scheduleAsync(Message.of("m"), ofMinutes(10 + i % 20)))
            .toList());
  }

  private DelayQueue open(int channelMax) {
    ConnectionFactory factory = test.factory();
    factory.setRequestedChannelMax(channelMax);
    return test.open(traffic.builder(test, factory));
  }
}
