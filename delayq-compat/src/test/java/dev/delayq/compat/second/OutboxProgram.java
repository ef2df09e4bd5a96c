package dev.delayq.compat.second;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.compat.Program;
import dev.delayq.jdbc.Outbox;
import dev.delayq.jdbc.OutboxRelay;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;

/** Uses the outbox as the manual shows, on whichever version it is loaded with. */
public final class OutboxProgram implements Program.OutboxClient {
  private final DataSource source;
  private final DelayQueue queue;
  private final Outbox outbox;
  private OutboxRelay relay;

  public OutboxProgram(DataSource source, String uri, String name) throws SQLException {
    this.source = source;
    this.queue = DelayQueue.builder().uri(uri).name(name).build();
    this.outbox = Outbox.of(source, Map.of("orders", queue));
    outbox.createTables();
  }

  @Override
  public void schedule(String key, String text, Duration delay) throws SQLException {
    Message message = Message.of(text).withId("id of " + text).withHeader("text", text);
    try (Connection connection = source.getConnection()) {
      outbox.schedule(connection, "orders", key == null ? message : message.withKey(key), delay);
    }
  }

  @Override
  public void cancel(String key) throws SQLException {
    try (Connection connection = source.getConnection()) {
      outbox.cancel(connection, "orders", key);
    }
  }

  @Override
  public void startRelay() {
    relay = outbox.startRelay();
  }

  @Override
  public void flush() throws SQLException, InterruptedException {
    relay.flush(Duration.ofSeconds(60));
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.close();
    }
    queue.close();
  }
}
