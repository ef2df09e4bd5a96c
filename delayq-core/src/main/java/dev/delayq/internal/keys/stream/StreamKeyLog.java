package dev.delayq.internal.keys.stream;

import dev.delayq.DropReason;
import dev.delayq.Health;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyDirectory;
import dev.delayq.internal.keys.KeyLog;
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
import java.util.concurrent.CompletableFuture;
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
  private final KeyVerifier verifier;
  private final KeyStreamReader<KeyDirectory> finder;
  private boolean reading;
  private boolean finding;

  public StreamKeyLog(
      RecoveringConnection connection,
      TopologyManager manager,
      Topology topology,
      ClientThreads threads,
      Duration publishTimeout,
      Clock clock) {
    ResourceNames names = topology.settings().names();
    KeyStreamRead.Subscriber subscriber =
        (read, redeclare) -> {
          manager.declareNow(topology.toKeys(false).needs(), redeclare);
          return KeyStreamConsumer.subscribe(connection.await(), names.keys(), read);
        };
    this.threads = threads;
    this.publisher = new Publisher(connection, manager, publishTimeout, clock);
    this.writer = new KeyWriter(publisher, topology, Ticker.SYSTEM);
    this.verifier = new KeyVerifier(subscriber, writer, names, clock, Ticker.SYSTEM);
    // A read of its own, so that keyed messages do not wait for the whole stream.
    this.finder =
        new KeyStreamReader<>(
            "look-ups of keys", KeyDirectory::new, subscriber, writer, names, clock, Ticker.SYSTEM);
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
  public synchronized <T> CompletableFuture<T> lookUp(Function<KeyDirectory, T> question) {
    if (!finding) {
      threads.start("key-finder", finder::run);
      finding = true;
    }
    return finder.askAboutAll(question);
  }

  @Override
  public synchronized CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim) {
    if (!reading) {
      threads.start("key-reader", verifier::run);
      reading = true;
    }
    return verifier.verify(claim);
  }

  @Override
  public Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    return verifier.dropReason(claim);
  }

  public List<Health.Problem> problems() {
    return Stream.of(
            publisher.problems().stream(), verifier.problem().stream(), finder.problem().stream())
        .flatMap(Function.identity())
        .toList();
  }

  public void awaitWritten(Deadline deadline) {
    writer.awaitIdle(deadline);
  }

  public void close() {
    verifier.close();
    finder.close();
    publisher.close();
    writer.close();
  }
}
