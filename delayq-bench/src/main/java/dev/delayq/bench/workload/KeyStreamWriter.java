package dev.delayq.bench.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.MessageProperties;
import dev.delayq.DelayQueue;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.server.RabbitMq;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;

/** Appends key records in delayq's stored format, far faster than scheduling messages would. */
final class KeyStreamWriter {
  private static final String WRITER = "bench";
  private static final int BATCH = 1_000;
  private static final int BATCHES_IN_FLIGHT = 100;

  /** What is measured on a delay queue of its own. */
  interface Measurement {
    void run(DelayQueue.Builder builder, DelayQueue producer, KeyStreamWriter stream)
        throws Exception;
  }

  private final Channel channel;
  private final String stream;
  private final StringBuilder lines = new StringBuilder();
  private long sequence;

  KeyStreamWriter(Connection connection, String name) throws IOException {
    channel = connection.createChannel();
    channel.confirmSelect();
    stream = name + ".keys";
  }

  /** Writes the records of scheduling this many keys and, if {@code done}, of handling them. */
  void addKeys(int keys, boolean done) throws Exception {
    long tomorrow = Instant.now().plus(Duration.ofDays(1)).toEpochMilli();
    for (int i = 0; i < keys; i++) {
      String token = schedule("order-" + sequence, new UUID(sequence, i).toString(), tomorrow);
      if (done) {
        append("done " + token);
      }
    }
    flush();
  }

  /**
   * Writes all that the library does for one message. The id must need no encoding. Returns its
   * token.
   */
  String schedule(String key, String id, long dueMillis) throws Exception {
    append("open 37 " + key);
    String token = WRITER + ":" + sequence;
    append("scheduled " + token + " " + dueMillis + " 1 " + id);
    append("commit " + token);
    return token;
  }

  void cancel(String key) throws Exception {
    append("cancel " + key);
    flush();
  }

  /**
   * Runs a measurement on a new delay queue, whose key stream exists, and deletes that after it.
   */
  static void onNewQueue(Runner runner, Measurement measurement) throws Exception {
    RabbitMq rabbit = runner.servers().rabbit();
    String name = RabbitMq.newName();
    DelayQueue.Builder builder = rabbit.delayq(name);
    Connection connection = rabbit.connect();
    try (DelayQueue owner = builder.build()) {
      try {
        owner.cancel("creates-the-stream");
        measurement.run(builder, owner, new KeyStreamWriter(connection, name));
      } finally {
        owner.admin().delete();
      }
    } finally {
      RabbitMq.close(connection);
    }
  }

  private void append(String record) throws Exception {
    lines.append(++sequence).append(' ').append(record).append('\n');
    if (sequence % BATCH == 0) {
      send();
    }
    if (sequence % (BATCH * BATCHES_IN_FLIGHT) == 0) {
      flush();
    }
  }

  /** Returns once the broker has confirmed every record so far. */
  void flush() throws Exception {
    if (!lines.isEmpty()) {
      send();
    }
    channel.waitForConfirmsOrDie(Timeouts.LIMIT.toMillis());
  }

  private void send() throws IOException {
    byte[] body = ("delayq-keys 1 " + WRITER + "\n" + lines).getBytes(UTF_8);
    channel.basicPublish("", stream, MessageProperties.MINIMAL_PERSISTENT_BASIC, body);
    lines.setLength(0);
  }
}
