package dev.delayq.spring.internal.outbox;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Where the relay's connections lead. A data source may lead each thread elsewhere, and a row that
 * is written there would never be sent.
 */
final class RelayPlace {
  private static final int LONGEST_WAIT_SECONDS = 35;

  /** The URL may hold a password, so this is never shown. */
  private record Place(
      @Nullable String url, @Nullable String catalog, @Nullable String schema, long foundAt) {}

  private final DataSource source;
  private final boolean tableHasSchema;
  private volatile @Nullable Place known;

  RelayPlace(DataSource source, boolean tableHasSchema) {
    this.source = source;
    this.tableHasSchema = tableHasSchema;
  }

  /** Looks again before it says no, since a failover may change the URL. */
  boolean isReachedBy(Connection connection) throws SQLException {
    Place place = known;
    if (place != null && leadsTo(place, connection)) {
      return true;
    } else if (place == null || System.nanoTime() - place.foundAt() > SECONDS.toNanos(1)) {
      locate();
    }
    return leadsTo(Objects.requireNonNull(known), connection);
  }

  /** Asks on a thread that, like the relay's, has no tenant and no transaction. */
  void locate() throws SQLException {
    FutureTask<Place> look = new FutureTask<>(this::look);
    Thread thread = new Thread(null, look, "delayq-outbox-place", 0, false);
    thread.setDaemon(true);
    thread.start();
    try {
      known = look.get(LONGEST_WAIT_SECONDS, SECONDS);
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof SQLException database) {
        throw database;
      }
      throw new IllegalStateException(
          "the outbox's DataSource gives no connection to a thread of its own, which the relay"
              + " needs; if it routes by tenant, it has no default",
          failure.getCause());
    } catch (TimeoutException late) {
      throw new SQLTimeoutException("no connection within " + LONGEST_WAIT_SECONDS + " s", late);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new SQLException("interrupted while waiting for a connection", interrupted);
    } finally {
      look.cancel(true);
    }
  }

  private Place look() throws SQLException {
    try (Connection connection = source.getConnection()) {
      Place place =
          new Place(
              connection.getMetaData().getURL(),
              connection.getCatalog(),
              connection.getSchema(),
              System.nanoTime());
      OutboxDatabase.commit(connection);
      return place;
    }
  }

  private boolean leadsTo(Place place, Connection connection) throws SQLException {
    return Objects.equals(place.url(), connection.getMetaData().getURL())
        && (tableHasSchema
            || (Objects.equals(place.catalog(), connection.getCatalog())
                && Objects.equals(place.schema(), connection.getSchema())));
  }
}
