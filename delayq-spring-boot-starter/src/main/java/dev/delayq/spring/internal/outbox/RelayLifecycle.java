package dev.delayq.spring.internal.outbox;

import dev.delayq.jdbc.Outbox;
import dev.delayq.jdbc.OutboxRelay;
import dev.delayq.spring.internal.queue.DelayQueues;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * Runs the outbox's relay. It stops after the web server and the listeners, whose last rows it
 * sends, and before the data source closes.
 */
public final class RelayLifecycle implements SmartLifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(RelayLifecycle.class);

  private final Outbox outbox;
  private final OutboxDatabase database;
  private final DelayQueues queues;
  private volatile @Nullable OutboxRelay relay;

  public RelayLifecycle(Outbox outbox, OutboxDatabase database, DelayQueues queues) {
    this.outbox = outbox;
    this.database = database;
    this.queues = queues;
    queues.whenBuilt(name -> relay().ifPresent(running -> running.watch(name)));
  }

  public Optional<OutboxRelay> relay() {
    return Optional.ofNullable(relay);
  }

  /** Waits for the rows that are committed, but does not insist: they stay in the table. */
  public void flush(Duration timeout) {
    OutboxRelay running = relay;
    try {
      if (running != null) {
        running.flush(timeout);
      }
    } catch (SQLException failure) {
      LOG.info("Rows are left in the outbox, for the next relay: {}", failure.getMessage());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Forgets every unsent call, and runs this while no relay sends. For tests. */
  public void purge(Runnable meanwhile) throws SQLException {
    boolean wasRunning = isRunning();
    close();
    outbox.purge();
    meanwhile.run();
    if (wasRunning) {
      start();
    }
  }

  @Override
  public void start() {
    database.check();
    OutboxRelay started = outbox.startRelay();
    relay = started;
    queues.all().keySet().forEach(started::watch);
  }

  @Override
  public void stop() {
    if (relay().filter(running -> running.health().isHealthy()).isPresent()) {
      flush(Duration.ofSeconds(1));
    }
    close();
  }

  private void close() {
    relay().ifPresent(OutboxRelay::close);
    relay = null;
  }

  @Override
  public boolean isRunning() {
    return relay != null;
  }

  @Override
  public int getPhase() {
    return 0;
  }
}
