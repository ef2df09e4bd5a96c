package dev.delayq.internal.keys.stream;

import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.handle.Verdict;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.keys.KeyTable;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.ClientThreads;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.rabbit.publish.Publisher;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Ticker;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** The key log in a RabbitMQ stream. */
public final class StreamKeyLog implements KeyLog {
  /**
   * What the key logs of one client share. They have a connection of their own, so that a record
   * never queues behind the messages that wait for it.
   *
   * @param tableBytes the size of all their tables, as of each one's last read
   */
  public record Shared(
      Connections connections,
      RecoveringConnection connection,
      TopologyManager manager,
      Publisher publisher,
      Executor readers,
      AtomicLong tableBytes) {
    /** A stream that does not answer takes one, for a request's timeout at a time. */
    private static final int MAX_READERS = 8;

    public static Shared open(
        Connections connections, TopologyManager manager, Duration publishTimeout, Clock clock) {
      RecoveringConnection connection = connections.open("keys");
      Publisher publisher = new Publisher(connection, manager, publishTimeout, clock);
      publisher.start(connections.threads());
      return new Shared(
          connections,
          connection,
          manager,
          publisher,
          connections.threads().newPool("key-reader", MAX_READERS),
          new AtomicLong());
    }
  }

  private final Publisher.Share publisher;
  private final KeyWriter writer;
  private final AmqpKeyStream stream;
  private final KeyStreamReader reader;

  private final OnDemand reading;
  private final BrokerClock brokerClock;
  private final AtomicLong allTables;
  private final AtomicLong ownTable = new AtomicLong();
  private final Runnable stopTicks;

  public StreamKeyLog(Shared shared, Topology topology, Duration publishTimeout, Clock clock) {
    ResourceNames names = topology.settings().names();
    ClientThreads threads = shared.connections().threads();
    this.allTables = shared.tableBytes();
    this.publisher = shared.publisher().newShare();
    this.writer = new KeyWriter(publisher, topology, Ticker.SYSTEM);

    this.reading = new OnDemand(shared.readers(), this::read);
    this.stream = new AmqpKeyStream(shared, topology, writer, publishTimeout, reading::ask);
    this.reader =
        new KeyStreamReader(
            new KeyStreamReader.Context(
                stream,
                names,
                clock,
                Ticker.SYSTEM,
                new Random(),
                Snapshots.Sizes.DEFAULT,
                Runtime.getRuntime().maxMemory(),
                () -> allTables.get() - ownTable.get()));
    this.brokerClock = new BrokerClock(stream, names.name(), clock, Ticker.SYSTEM);
    this.stopTicks = threads.everyTick(this::tick);
  }

  @Override
  public CompletableFuture<Token> append(KeyRecord.Fact fact, Deadline deadline) {
    return writer.append(fact, deadline);
  }

  @Override
  public CompletableFuture<Token> append(
      KeyRecord.Fact first, KeyRecord.Fact second, Deadline deadline) {
    var unused = writer.enqueue(first, deadline);
    return writer.append(second, deadline);
  }

  @Override
  public String writer() {
    return writer.id();
  }

  @Override
  public <T> CompletableFuture<T> lookUp(Function<KeyTable, T> question) {
    return asked(reader.ask(question));
  }

  @Override
  public CompletableFuture<Verdict> verify(KeyRecord.Claim claim) {
    return asked(reader.askPatiently(table -> table.verdict(claim)));
  }

  @Override
  public Optional<KeyTable> table() {
    return reader.table();
  }

  @Override
  public void keep() {
    reader.keep();
    reading.ask();
  }

  @Override
  public long clockOffset() {
    return brokerClock.offset();
  }

  public List<Health.Problem> problems() {
    return Stream.of(
            publisher.problems().stream(), reader.problem().stream(), reader.loss().stream())
        .flatMap(Function.identity())
        .toList();
  }

  public void awaitWritten(Deadline deadline) {
    writer.awaitIdle(deadline);
  }

  public void close() {
    stopTicks.run();
    reader.close();
    publisher.close();
    writer.close();
    // It unsubscribes on its own thread.
    reading.askNow();

    stream.close();
  }

  private <T> CompletableFuture<T> asked(CompletableFuture<T> answer) {
    reading.ask();
    return answer;
  }

  private Duration read() {
    Duration pause = reader.work();
    if (!reader.isIdle()) {
      reading.ask();
    }
    long bytes = reader.table().map(KeyTable::bytes).orElse(0L);
    allTables.addAndGet(bytes - ownTable.getAndSet(bytes));
    return pause;
  }

  private void tick() {
    writer.tick();
    reading.tick();
  }
}
