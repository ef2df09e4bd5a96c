package dev.delayq.jdbc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.delayq.Health;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends an {@link Outbox}'s rows to the broker, and deletes each once it is confirmed. Run one in
 * every instance: for each delay queue one of them sends, and the others stand by. It keeps trying
 * through outages of the broker and of the database.
 *
 * <p>Thread-safe. Start it before the consumers, and close it after them, but before the delay
 * queues and the data source.
 */
public final class OutboxRelay implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OutboxRelay.class);

  /** Lets the broker's answers gather, so that a round serves many. */
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(2);

  private static final Duration WHILE_SENDING = Duration.ofMillis(25);
  private static final Duration ON_STANDBY = Duration.ofMillis(500);
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(15);
  private static final Duration LONGEST_ROUND = Duration.ofSeconds(30);

  private static final String IF_MISSING =
      "; run the script for your database from dev/delayq/jdbc in the delayq-jdbc jar";

  private record RelayHealth(List<Health.Problem> problems) implements Health {}

  /** A caller that waits for the rows up to an id, which the next round looks up. */
  private static final class Flush {
    final CountDownLatch done = new CountDownLatch(1);
    long upTo = -1;
  }

  private final Schema schema;
  private final Queues queues;
  private final RelayRounds rounds;
  private final UnsentCalls unsent;
  private final List<Thread> threads;
  private final Semaphore news = new Semaphore(0);
  private final List<Flush> flushes = new CopyOnWriteArrayList<>();
  private final Map<String, Runnable> watched = new HashMap<>();
  private final Interval sinceLastRound = new Interval(LONGEST_ROUND);
  private volatile @Nullable String failure;
  private volatile boolean closed;

  private OutboxRelay(Pool pool, Schema schema, Queues queues) {
    this.schema = schema;
    this.queues = queues;
    this.rounds = new RelayRounds(pool, schema, queues, news::release);
    this.unsent = new UnsentCalls(pool, schema);
    this.threads = List.of(thread("relay", this::run), thread("unsent", unsent::run));
  }

  static OutboxRelay start(Pool pool, Schema schema, Queues queues) {
    OutboxRelay relay = new OutboxRelay(pool, schema, queues);
    queues.known().forEach(relay::watch);
    relay.sinceLastRound.restart();
    relay.threads.forEach(Thread::start);
    return relay;
  }

  /**
   * Has this queue's consumers drop a message whose cancel or replacement is still in the table.
   * Only an outbox that was made from a function needs this call. Safe to repeat.
   */
  public synchronized void watch(String queue) {
    if (!closed && !watched.containsKey(queue)) {
      watched.put(queue, queues.callsOf(queue).consult(unsent.of(queue)));
    }
  }

  /**
   * Returns the age of the oldest row that waits to be sent, as of the last look at the table,
   * which is once a second. Rows that are set aside do not count.
   */
  public Duration lag() {
    return rounds.backlog().lag();
  }

  /** Returns how many rows were set aside at the last look at the table. */
  public long rowsSetAside() {
    return rounds.backlog().setAside();
  }

  /**
   * Tells, with no I/O, whether the table's rows reach the broker, through this relay or another.
   * It reports a {@link #lag} over 10 seconds, rows that are set aside, and a table out of reach.
   */
  public Health health() {
    if (closed) {
      return new RelayHealth(
          List.of(new Health.Problem(Health.Kind.CLOSED, "the relay is closed")));
    }
    List<Health.Problem> problems = new ArrayList<>(rounds.backlog().problems(schema.calls()));
    String why = failure;
    if (why == null && sinceLastRound.isOver()) {
      why = "it has been held up for over " + LONGEST_ROUND.toSeconds() + " s";
    }
    String holding = unsent.failure();
    if (why != null || holding != null) {
      problems.add(
          new Health.Problem(
              Health.Kind.OUTBOX_UNREACHABLE,
              "the relay cannot use "
                  + schema.calls()
                  + (holding == null ? ": " + why : ", so keyed messages wait: " + holding)));
    }
    return new RelayHealth(List.copyOf(problems));
  }

  /**
   * Waits until a relay has sent, or failed to send, each row that was committed before this call.
   * A test calls it before it moves the in-memory broker's clock.
   *
   * @throws SQLTimeoutException if rows are left when the timeout is over
   */
  public void flush(Duration timeout) throws SQLException, InterruptedException {
    Flush flush = new Flush();
    flushes.add(flush);
    news.release();
    try {
      if (!flush.done.await(NANOSECONDS.convert(timeout), NANOSECONDS)) {
        throw new SQLTimeoutException(
            "%s still has rows to send after %s %s"
                .formatted(schema.calls(), timeout, health().problems()));
      }
    } finally {
      flushes.remove(flush);
    }
  }

  /**
   * Takes no more rows, waits up to 15 seconds for those that it is sending, and lets another relay
   * take over. What is left in the table is sent by the next relay. Safe to repeat.
   */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      watched.values().forEach(Runnable::run);
    }
    unsent.close();
    news.release();
    long end = System.nanoTime() + TIME_TO_CLOSE.toNanos();
    try {
      for (Thread thread : threads) {
        NANOSECONDS.timedJoin(thread, end - System.nanoTime());
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    threads.forEach(Thread::interrupt);
  }

  /** It inherits no thread-local, by which a data source might route to the starter's tenant. */
  private Thread thread(String job, Runnable loop) {
    return new Thread(null, loop, "delayq-" + job + "-" + schema.name(), 0, false);
  }

  private void run() {
    try {
      while (!closed) {
        round();
        pause();
      }
      while (!rounds.finish()) {
        pause();
      }
    } catch (SQLException | InterruptedException unfinished) {
      LOG.warn(
          "The relay of {} stopped before it had finished. Another can take over within {} s, and"
              + " may send some rows again: {}",
          schema.name(),
          Leases.LENGTH.toSeconds(),
          Outcome.oneLine(unfinished.toString()));
    } finally {
      closed = true;
    }
  }

  private void pause() throws InterruptedException {
    boolean isIdle = failure != null || (rounds.isStandingBy() && flushes.isEmpty());
    NANOSECONDS.sleep(SHORTEST_PAUSE.toNanos());
    Duration longest = (isIdle ? ON_STANDBY : WHILE_SENDING).minus(SHORTEST_PAUSE);
    var unused = news.tryAcquire(longest.toNanos(), NANOSECONDS);
    news.drainPermits();
  }

  private void round() {
    try {
      List<Flush> waiting = List.copyOf(flushes);
      for (Flush flush : waiting) {
        flush.upTo = flush.upTo < 0 ? rounds.lastId() : flush.upTo;
      }
      long untried = rounds.run();
      if (failure != null) {
        LOG.info("The relay of {} works again", schema.name());
      }
      failure = null;
      waiting.stream().filter(each -> each.upTo < untried).forEach(each -> each.done.countDown());
    } catch (SQLException | RuntimeException | Error thrown) {
      boolean isMissing = thrown instanceof SQLException sql && Sql.isMissing(sql);
      String why = Outcome.oneLine(thrown.toString()) + (isMissing ? IF_MISSING : "");
      if (failure == null) {
        LOG.warn("The relay cannot use {}, and keeps trying: {}", schema.calls(), why);
      }
      failure = why;
    }
    sinceLastRound.restart();
  }
}
