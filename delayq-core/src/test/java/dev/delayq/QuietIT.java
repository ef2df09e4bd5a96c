package dev.delayq;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.client.DelayQueueBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A healthy client asks nothing that makes the broker log an error, or write. */
class QuietIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final Traffic traffic = new Traffic();

  @Test
  void countingAgainLooksUpOnlyWhatExistsAndStillSeesAnotherClientsNewQueue() {
    DelayQueue queue = test.open(traffic.builder(test, test.factory()));
    queue.schedule("m", ofHours(1));
    assertThat(queue.stats().waiting()).isOne();
    long errors = traffic.channelErrors();

    assertThat(queue.stats().waiting()).isOne();
    assertThat(queue.stats().waiting()).isOne();
    assertThat(traffic.channelErrors()).isEqualTo(errors);

    DelayQueue other = test.open();
    for (int hours = 2; hours <= 4; hours++) {
      other.schedule("m", ofHours(hours));
      assertThat(other.stats().waiting()).isEqualTo(hours);
      assertThat(queue.stats().waiting()).isEqualTo(hours);
    }
  }

  @Test
  void anIdleClientBindsNothingAgain() {
    Timeouts usual = Timeouts.DEFAULT;
    DelayQueue queue =
        test.open(
            ((DelayQueueBuilder) traffic.builder(test, test.factory()))
                .timeouts(
                    new Timeouts(
                        usual.request(),
                        ofMillis(50),
                        usual.betweenBinds(),
                        usual.betweenJobChecks())));
    test.consume(queue);
    queue.schedule(Message.of("m").withKey("k"), ofHours(1));
    int binds = traffic.sent(AMQP.Queue.Bind.class).size();
    long errors = traffic.channelErrors();
    long lookUps = traffic.lookUpsOf(test.name + ".wait.1h");

    Eventually.holds(
        () -> assertThat(traffic.lookUpsOf(test.name + ".wait.1h")).isGreaterThan(lookUps + 3));

    assertThat(traffic.sent(AMQP.Queue.Bind.class)).hasSize(binds);
    assertThat(traffic.channelErrors()).isEqualTo(errors);
  }
}
