package dev.delayq.jdbc;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.PreparedCalls;
import dev.delayq.Scheduled;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Schedules and cancels inside your database transaction. A call writes a row through your
 * connection, so it takes effect if and only if the transaction commits. It never waits for the
 * broker: an {@link OutboxRelay} sends the rows.
 *
 * <pre>{@code
 * Outbox outbox = Outbox.of(dataSource, Map.of("orders", orders));
 * OutboxRelay relay = outbox.startRelay();
 * ...
 * outbox.schedule(connection, "orders", Message.of(id).withKey(id), Duration.ofMinutes(30));
 * connection.commit();
 * }</pre>
 *
 * <p>Calls for one key take effect in the order of their commits. For that, a call locks its key
 * until its transaction ends, as an update locks a row. Immutable and thread-safe. It works on
 * PostgreSQL, MySQL, MariaDB and H2.
 */
public final class Outbox {
  /** Short enough for the names that are made from it to fit PostgreSQL's 63 bytes. */
  private static final Pattern TABLE =
      Pattern.compile("([A-Za-z_][A-Za-z0-9_]{0,62}\\.)?[A-Za-z_][A-Za-z0-9_]{0,47}");

  private final Pool pool;
  private final Queues queues;
  private final Schema schema;

  private Outbox(Pool pool, Queues queues, Schema schema) {
    this.pool = pool;
    this.queues = queues;
    this.schema = schema;
  }

  /**
   * Makes an outbox for these delay queues, by the names that calls and rows have for them. A row
   * waits for a relay that has its queue, with the same {@link PreparedCalls#route}. Nothing is
   * connected yet.
   *
   * @param dataSource a pool, from which the relay borrows up to two connections at a time
   * @param queues such as those of {@link dev.delayq.DelayClient#queues}; the map is copied
   */
  public static Outbox of(DataSource dataSource, Map<String, DelayQueue> queues) {
    Map<String, DelayQueue> known = new TreeMap<>(Map.copyOf(given("the queues", queues)));
    Function<String, DelayQueue> byName =
        name -> {
          DelayQueue queue = known.get(name);
          if (queue == null) {
            throw new IllegalArgumentException(
                "the outbox has no queue \"%s\"; it has %s"
                    .formatted(Outcome.oneLine(name), known.keySet()));
          }
          return queue;
        };
    return of(dataSource, new Queues(byName, routesOf(byName), known.keySet()));
  }

  /**
   * Like {@link #of(DataSource, Map)}, for delay queues that are built when first needed. The
   * function must return the same one each time, and throw for a name that it does not know. Have
   * the relay {@linkplain OutboxRelay#watch watch} those that you consume.
   */
  public static Outbox of(DataSource dataSource, Function<String, DelayQueue> queues) {
    return of(dataSource, queues, routesOf(queues));
  }

  /**
   * Like {@link #of(DataSource, Function)}, for a function that builds a queue of any name. The
   * relay first asks for the {@linkplain DelayQueue.Builder#preparedRoute route} that a queue would
   * have, and so builds none that another release of your application has set up differently.
   */
  public static Outbox of(
      DataSource dataSource, Function<String, DelayQueue> queues, UnaryOperator<String> routes) {
    return of(
        dataSource, new Queues(given("the queues", queues), given("the routes", routes), Set.of()));
  }

  private static Outbox of(DataSource dataSource, Queues queues) {
    return new Outbox(new Pool(given("the data source", dataSource)), queues, Schema.DEFAULT);
  }

  /**
   * Returns an outbox whose tables' names start with this, in place of {@code delayq_outbox}.
   * Applications that share a database need a name each. It may have a schema, as in {@code
   * shop.outbox}.
   */
  public Outbox withTable(String table) {
    if (!TABLE.matcher(given("the table", table)).matches()) {
      throw new IllegalArgumentException(
          "the table is \""
              + Outcome.oneLine(table)
              + "\"; it must be 1 to 48 ASCII letters, digits or _, with no digit first, and may"
              + " follow a schema and a dot");
    }
    return new Outbox(pool, queues, new Schema(table));
  }

  /**
   * Creates the tables unless they exist, which is safe beside other instances. To do that in a
   * migration instead, copy the script for your database from {@code dev/delayq/jdbc} in this jar.
   */
  public void createTables() throws SQLException {
    schema.create(pool);
  }

  /**
   * Schedules a message when the connection commits. The delay counts from this call.
   *
   * @return the id and the due time that the message will have
   * @throws IllegalArgumentException if the queue is unknown, or as {@link
   *     DelayQueue#schedule(Message, Duration)} does; nothing has then been written
   */
  public Scheduled schedule(Connection connection, String queue, Message message, Duration delay)
      throws SQLException {
    return write(connection, queue, callsOf(queue).schedule(message, delay));
  }

  /** Like {@link #schedule}, for an instant; one that has passed means now. */
  public Scheduled scheduleAt(Connection connection, String queue, Message message, Instant dueAt)
      throws SQLException {
    return write(connection, queue, callsOf(queue).scheduleAt(message, dueAt));
  }

  /** Like {@link #schedule}, for {@link DelayQueue#repeat}. It returns the first occurrence. */
  public Scheduled repeat(
      Connection connection, String queue, Message message, String cron, ZoneId zone)
      throws SQLException {
    return write(connection, queue, callsOf(queue).repeat(message, cron, zone));
  }

  /** Like {@link #schedule}, for a call that this queue's {@link PreparedCalls} has prepared. */
  public Scheduled write(Connection connection, String queue, PreparedCalls.Schedule call)
      throws SQLException {
    String key = given("the call", call).key().orElse(null);
    new NewRow(laneOf(queue), key, false, call.toBytes(), call.delay())
        .append(given("the connection", connection), schema);
    return call;
  }

  /** Cancels a key when the connection commits. */
  public void cancel(Connection connection, String queue, String key) throws SQLException {
    new NewRow(laneOf(queue), key, true, callsOf(queue).cancel(key), null)
        .append(given("the connection", connection), schema);
  }

  /** Starts a relay on threads of its own, which keep the JVM alive until it is closed. */
  public OutboxRelay startRelay() {
    return OutboxRelay.start(pool, schema, queues);
  }

  /** Deletes every call that has not been sent, as between tests. Close the relays first. */
  public void purge() throws SQLException {
    pool.write(sql -> sql.execute("DELETE FROM " + schema.calls()));
  }

  private PreparedCalls callsOf(String queue) {
    return queues.callsOf(given("the queue", queue));
  }

  private Lane laneOf(String queue) {
    return Lane.of(queue, callsOf(queue).route());
  }

  private static UnaryOperator<String> routesOf(Function<String, DelayQueue> queues) {
    return name -> queues.apply(name).preparedCalls().route();
  }

  private static <T> T given(String what, @Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException(what + " is null; a value is required");
    }
    return value;
  }
}
