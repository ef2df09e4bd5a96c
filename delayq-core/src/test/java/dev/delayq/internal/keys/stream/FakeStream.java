package dev.delayq.internal.keys.stream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Token;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.stream.KeyStream.Batch;
import dev.delayq.internal.support.FakeTicker;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A stream in memory that behaves as the broker's does, and its clients. */
final class FakeStream {
  static final int SEGMENT = 6;

  final FakeTicker ticker = new FakeTicker();
  final List<Batch> batches = new ArrayList<>();
  Runnable whileSubscribing = () -> {};
  boolean isUnreachable;
  boolean refusesSnapshots;
  boolean losesMarks;
  long brokerClockAhead;
  int delivered;
  int snapshots;
  int snapshotsLoaded;

  private final Map<Long, Long> storedAt = new HashMap<>();
  private final long startNanos = ticker.nanoTime();
  private final Random random;
  private long nextOffset;

  /** Subscriptions of an earlier epoch have ended. */
  private int epoch;

  private int clients;

  FakeStream(Random random) {
    this.random = random;
  }

  Clock clock() {
    InstantSource source =
        () -> Instant.parse("2030-01-01T00:00:00Z").plusNanos(ticker.nanoTime() - startNanos);
    return source.withZone(ZoneOffset.UTC);
  }

  Client connect() {
    return new Client("reader-" + ++clients);
  }

  KeyStreamReader reader(Client client, Snapshots.Sizes sizes, long heap) {
    return new KeyStreamReader(
        new KeyStreamReader.Context(
            client, new ResourceNames("orders"), clock(), ticker, random, sizes, heap, () -> 0));
  }

  /** The broker takes some offsets for itself at the start of each segment but the first. */
  long store(byte[] body, String pointer) {
    nextOffset += nextOffset > 0 && nextOffset % SEGMENT == 0 ? 1 + random.nextInt(3) : 0;
    batches.add(new Batch(nextOffset, body, pointer));
    storedAt.put(nextOffset, clock().millis() + brokerClockAhead);
    return nextOffset++;
  }

  long end() {
    return nextOffset;
  }

  /** Removes the segments that lie wholly before this offset, but never the last. */
  void loseHead(long offset) {
    long first = Math.min(offset, nextOffset - 1) / SEGMENT * SEGMENT;
    batches.removeIf(batch -> batch.offset() < first);
  }

  void loseTail(long offset) {
    batches.removeIf(batch -> batch.offset() >= offset);
    nextOffset = batches.isEmpty() ? 0 : batches.get(batches.size() - 1).offset() + 1;
    endSubscriptions();
  }

  void endSubscriptions() {
    epoch++;
  }

  /** Returns the snapshots of which the stream has had the last part, the newest first. */
  List<SnapshotId> finishedSnapshots() {
    return batches.stream()
        .flatMap(batch -> SnapshotId.Part.parse(batch.body()).stream())
        .filter(SnapshotId.Part::isLast)
        .map(SnapshotId.Part::of)
        .sorted(Comparator.comparingLong(id -> -id.place().to()))
        .toList();
  }

  final class Client implements KeyStream {
    private final String writer;
    private long sequence;
    private String pointer;
    private int connection;
    private int lag;

    private Client(String writer) {
      this.writer = writer;
    }

    /** Its new replica is this many offsets behind, and catches up as it is read. */
    void changeReplica(int behind) {
      connection++;
      lag = behind;
    }

    Token write(KeyRecord.Fact fact) {
      Token token = new Token(writer, ++sequence);
      store(KeyRecord.encode(List.of(new KeyRecord(token, fact))), pointer);
      return token;
    }

    @Override
    public Cursor from(long offset) throws IOException {
      whileSubscribing.run();
      if (isUnreachable) {
        throw new IOException("no route to it");
      }
      lag = 0;
      return new Subscription(offset);
    }

    @Override
    public Cursor since(long epochSecond) throws IOException {
      return from(
          batches.stream()
              .mapToLong(Batch::offset)
              .filter(offset -> storedAt.get(offset) >= epochSecond * 1_000)
              .findFirst()
              .orElse(nextOffset));
    }

    @Override
    public Cursor fromTheEnd() throws IOException {
      return from(nextOffset - lag);
    }

    @Override
    public Mark mark() {
      return losesMarks
          ? new Mark(
              new Token(writer, ++sequence),
              CompletableFuture.failedFuture(
                  new DelayQueueException(Reason.NOT_SENT, "it timed out", null)))
          : new Mark(write(new KeyRecord.Mark()), completedFuture(true));
    }

    @Override
    public void append(KeyRecord.Fact fact) {
      write(fact);
    }

    @Override
    public CompletableFuture<?> append(byte[] part, String last) {
      if (refusesSnapshots) {
        return CompletableFuture.failedFuture(
            new DelayQueueException(Reason.REFUSED, "it is too large", null));
      }
      // At times twice, as after a lost confirm.
      IntStream.rangeClosed(0, random.nextInt(8) / 7).forEach(copy -> store(part, last));
      snapshots += last == null ? 0 : 1;
      return completedFuture(true);
    }

    @Override
    public void pointTo(String snapshot) {
      snapshotsLoaded += pointer == null && snapshot != null ? 1 : 0;
      pointer = snapshot;
    }

    private final class Subscription implements Cursor {
      private final int since = epoch + connection;
      private long next;

      Subscription(long next) {
        this.next = next;
      }

      @Override
      public Batch poll(Duration timeout) throws IOException {
        if (since != epoch + connection) {
          throw new IOException("the connection was lost");
        }
        int index =
            Collections.binarySearch(
                batches, new Batch(next, null, null), Comparator.comparingLong(Batch::offset));
        index = index < 0 ? -index - 1 : index;
        if (index == batches.size()) {
          // A reader that only looks is not asked again for a second.
          ticker.advance(timeout.isZero() ? Duration.ofSeconds(1) : timeout);
          return null;
        }
        delivered++;
        next = batches.get(index).offset() + 1;
        return batches.get(index);
      }

      @Override
      public void wake() {}

      @Override
      public void close() {}
    }
  }
}
