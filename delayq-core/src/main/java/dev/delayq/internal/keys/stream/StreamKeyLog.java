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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The key log in a RabbitMQ stream. It has a connection of its own, so that a record never queues
 * behind the messages that wait for it.
 */
public final class StreamKeyLog implements KeyLog {
  private final ClientThreads threads;
  private final Publisher publisher;
  private final KeyWriter writer;
  private final KeyStreamReader reader;
  private final BrokerClock brokerClock;
  private final AtomicBoolean isReading = new AtomicBoolean();

  public StreamKeyLog(
      RecoveringConnection connection,
      TopologyManager manager,
      Topology topology,
      ClientThreads threads,
      Duration publishTimeout,
      Clock clock) {
    ResourceNames names = topology.settings().names();

    this.threads = threads;
    this.publisher = new Publisher(connection, manager, publishTimeout, clock);
    this.writer = new KeyWriter(publisher, topology, Ticker.SYSTEM);
    KeyStream stream = new AmqpKeyStream(connection, manager, topology, writer, publishTimeout);
    this.reader =
        new KeyStreamReader(
            new KeyStreamReader.Context(
                stream,
                names,
                clock,
                Ticker.SYSTEM,
                new Random(),
                Snapshots.Sizes.DEFAULT,
                Runtime.getRuntime().maxMemory()));
    this.brokerClock = new BrokerClock(stream, names.name(), clock, Ticker.SYSTEM);
  }

  public void start() {
    publisher.start(threads);
    threads.everyTick(writer::tick);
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
    return startedReader().ask(question);
  }

  @Override
  public CompletableFuture<Verdict> verify(KeyRecord.Claim claim) {
    return startedReader().askPatiently(table -> table.verdict(claim));
  }

  @Override
  public Optional<KeyTable> table() {
    return reader.table();
  }

  @Override
  public void keep() {
    startedReader().keep();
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
    reader.close();
    publisher.close();
    writer.close();
  }

  /** A client that only schedules and cancels reads nothing. */
  private KeyStreamReader startedReader() {
    if (!isReading.get() && !isReading.getAndSet(true)) {
      threads.start("key-reader", reader::run);
    }
    return reader;
  }
}
