package dev.delayq.internal.rabbit.declare;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.Brokers;
import dev.delayq.Logs;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.Connector;
import dev.delayq.internal.rabbit.declare.NativeDelayProbe.Result;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeDelayProbeIT {
  private final String name = "delayq-test-" + UUID.randomUUID();

  @BeforeAll
  static void needsRabbitMq44() {
    TestBrokers.assumeNativeDelay(Brokers.any(), NativeDelayProbeIT.class);
  }

  @ParameterizedTest
  @CsvSource({"60, behind this, that much late", "-60, ahead of this, that much early"})
  void clocksThatDifferAreWarnedOf(int secondsAheadOfBroker, String cause, String effect)
      throws Exception {
    Logs.record();
    Clock ours = Clock.fixed(Instant.now().plusSeconds(secondsAheadOfBroker), ZoneOffset.UTC);
    Connections connections =
        new Connections(name, Connector.of(factory(), List.of(), Timeouts.DEFAULT));
    NativeDelayCheck check =
        new NativeDelayCheck(Topologies.of(name).settings(), connections.threads(), ours);
    connections.publishing().require(check::check);
    try {
      connections.start(true);
    } finally {
      connections.close(Duration.ofSeconds(5));
    }

    assertThat(Logs.mentioning(name)).singleElement().asString().contains("WARN", cause, effect);
  }

  @Test
  void aQueueThatAnotherClientUsesProvesNothing() throws Exception {
    try (Connection connection = factory().newConnection()) {
      Channel channel = connection.createChannel();
      channel.queueDeclare(name, true, false, false, FlushQueues.ARGUMENTS);
      channel.basicPublish("", name, null, new byte[0]);

      assertThat(NativeDelayProbe.run(channel, name, Clock.systemUTC())).isEqualTo(Result.UNCLEAR);
      channel.queueDelete(name);
    }
  }

  private static ConnectionFactory factory() throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(Brokers.any().uri());
    return factory;
  }
}
