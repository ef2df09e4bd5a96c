package dev.delayq.testkit;

import static java.util.Objects.requireNonNull;

import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.layout.DelaySettings;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** One delay queue's history. It is written at once, and keeps nothing beyond its retention. */
record MemoryHistory(Store store, DelaySettings settings)
    implements HistoryStream, HistoryStream.Reader {

  /** A batch, and when it was stored. */
  record Stored(long at, Entry entry) {}

  @Override
  public CompletableFuture<?> append(byte[] batch) {
    synchronized (store) {
      NavigableMap<Long, Stored> stream = stream();
      long offset = store.nextOffset();
      long now = store.now().toEpochMilli();
      stream.put(offset, new Stored(now, new Entry(offset, batch)));
    }
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    step.run();
  }

  @Override
  public Reader reader() {
    return this;
  }

  @Override
  public boolean exists() {
    return true;
  }

  @Override
  public Cursor since(long time, int readAhead) {
    AtomicLong offset = new AtomicLong();
    synchronized (store) {
      long oldest = store.now().minus(requireNonNull(settings.history())).toEpochMilli();
      stream().values().removeIf(each -> each.at() < oldest);
      offset.set(
          stream().values().stream()
              .filter(each -> each.at() >= time)
              .map(each -> each.entry().offset())
              .findFirst()
              .orElseGet(store::nextOffset));
    }
    return () -> {
      synchronized (store) {
        Entry next = requireNonNull(stream().ceilingEntry(offset.get())).getValue().entry();
        offset.set(next.offset() + 1);
        return next;
      }
    };
  }

  private NavigableMap<Long, Stored> stream() {
    return store.history(settings.names().history());
  }
}
