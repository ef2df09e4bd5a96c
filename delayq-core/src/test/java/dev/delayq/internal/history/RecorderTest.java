package dev.delayq.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException;
import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HistoryBatch;
import dev.delayq.internal.format.HistoryRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a reader learns of a writer whose stream is slow, refuses or repeats. */
class RecorderTest {
  private record Timer(long at, Runnable step) {}

  private final List<byte[]> stored = new ArrayList<>();
  private final Deque<Runnable> confirms = new ArrayDeque<>();
  private final List<Timer> timers = new ArrayList<>();
  private final Map<String, Instant> times = new HashMap<>();
  private long now = 1_000_000;
  private DelayQueueException.Reason failing;
  private final InstantSource time = () -> Instant.ofEpochMilli(now);
  private final Recorder recorder =
      new Recorder(new FakeStream(), "orders", time.withZone(ZoneOffset.UTC));

  @AfterEach
  void close() {
    recorder.close();
  }

  @Test
  void whateverFailsEachEventIsReadOnceOrCountedInAGap() {
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      stored.clear();
      List<String> keys = new ArrayList<>();
      for (int step = 0; step < 300; step++) {
        switch (random.nextInt(6)) {
          case 0 ->
              failing =
                  random.nextInt(3) > 0
                      ? null
                      : random.nextBoolean()
                          ? DelayQueueException.Reason.UNCONFIRMED
                          : DelayQueueException.Reason.REFUSED;
          case 1 -> pass(random.nextInt(15_000));
          case 2 -> {
            var unused = recorder.flush();
          }
          default -> {
            keys.add("k" + step);
            cancel("k" + step);
          }
        }
      }
      failing = null;
      pass(60_000);

      List<String> read = new ArrayList<>();
      List<History.Gap> gaps = read(read);
      assertThat(read).as("seed " + seed).doesNotHaveDuplicates().isSubsetOf(keys);
      keys.removeAll(read);
      assertThat(keys)
          .as("seed " + seed)
          .allMatch(
              key ->
                  gaps.stream()
                      .anyMatch(
                          gap ->
                              !gap.from().isAfter(times.get(key))
                                  && !gap.until().isBefore(times.get(key))));
      assertThat(gaps).as("seed " + seed).noneMatch(gap -> gap.why().contains("without closing"));
    }
  }

  @Test
  void whatDoesNotFitIsCountedAndShowsInHealth() {
    failing = DelayQueueException.Reason.NOT_SENT;
    UserMessage large = UserMessage.of(Message.of(new byte[1_000_000]));
    for (int i = 0; i < 20; i++) {
      recorder.add(
          () ->
              HistoryRecord.sent(
                  History.Kind.SCHEDULED,
                  now,
                  large,
                  DelayHeaders.blank(new ResourceNames("orders")),
                  now));
    }
    pass(1_000);
    assertThat(recorder.problems()).singleElement().asString().contains("cannot be written");

    failing = null;
    pass(30_000);
    assertThat(recorder.problems()).singleElement().asString().contains("has dropped events");
    pass(60_000);

    List<String> read = new ArrayList<>();
    assertThat(read(read))
        .map(History.Gap::why)
        .containsExactly("a client could not write 3 events");
    assertThat(read).hasSize(17);
    assertThat(recorder.problems()).isEmpty();
  }

  @Test
  void aWriterThatDiesLeavesAGapAndOneThatRestsDoesNot() {
    cancel("a");
    pass(11_000);
    assertThat(read(new ArrayList<>())).isEmpty();

    cancel("b");
    pass(1);
    cancel("never written");

    assertThat(read(new ArrayList<>()))
        .singleElement()
        .satisfies(
            gap -> {
              assertThat(gap.why()).contains("without closing");
              assertThat(times.get("never written")).isBetween(gap.from(), gap.until());
            });
  }

  @Test
  void aFlushWaitsForEventsBehindABatchThatWasOnItsWay() {
    recorder.start();
    cancel("a");
    CompletableFuture<?> flush = recorder.flush();

    confirms.remove().run();
    assertThat(flush).isNotDone();
    confirms.remove().run();

    assertThat(flush).isDone();
    List<String> read = new ArrayList<>();
    assertThat(read(read)).isEmpty();
    assertThat(read).containsExactly("a");
  }

  @Test
  void whatIsForgottenIsNotSentAgain() {
    failing = DelayQueueException.Reason.NOT_SENT;
    cancel("a");
    pass(1);

    recorder.forget();
    failing = null;
    pass(60_000);

    assertThat(stored).isEmpty();
    assertThat(recorder.problems()).isEmpty();
  }

  @Test
  void aBatchThatTheStreamLostLeavesAGap() {
    for (String key : List.of("a", "b", "c")) {
      cancel(key);
      pass(1_000);
    }
    pass(11_000);
    stored.remove(1);

    assertThat(read(new ArrayList<>()))
        .map(History.Gap::why)
        .containsExactly("the stream has lost some of a client's events");
  }

  @Test
  void aDamagedBatchIsUnreadableAndNeverThrows() {
    cancel("a");
    pass(1);
    byte[] whole = stored.get(0);
    Random random = new Random(1);
    int readable = 0;
    for (int i = 0; i < 5_000; i++) {
      byte[] bytes = Arrays.copyOf(whole, 5 + random.nextInt(whole.length));
      bytes[random.nextInt(bytes.length)] ^= (byte) (1 + random.nextInt(255));
      assertThat(HistoryBatch.parse(bytes)).isEmpty();
      CRC32 crc = new CRC32();
      crc.update(bytes, 0, bytes.length - 4);
      ByteBuffer.wrap(bytes).putInt(bytes.length - 4, (int) crc.getValue());
      readable += HistoryBatch.parse(bytes).stream().count() == 1 ? 1 : 0;
    }
    assertThat(readable).isBetween(1, 2_500);
  }

  private void cancel(String key) {
    times.put(key, time.instant());
    recorder.add(() -> HistoryRecord.cancelled(now, key));
  }

  /** Reads as a search would, five minutes on. */
  private List<History.Gap> read(List<String> keys) {
    Gaps gaps = new Gaps(0, Long.MAX_VALUE);
    Stream.concat(
            stored.stream(),
            Stream.of(
                HistoryBatch.encode(
                    "", 0, now + 300_000, true, HistoryBatch.Lost.NOTHING, List.of())))
        .map(bytes -> HistoryBatch.parse(bytes).orElseThrow())
        .filter(gaps::take)
        .forEach(batch -> batch.records().forEach(each -> keys.add(each.keyText())));
    return gaps.all();
  }

  private void pass(long millis) {
    long end = now + millis;
    while (true) {
      while (!confirms.isEmpty()) {
        confirms.remove().run();
      }
      Timer next =
          timers.stream()
              .filter(timer -> timer.at() <= end)
              .min(Comparator.comparingLong(Timer::at))
              .orElse(null);
      if (next == null) {
        now = end;
        return;
      }
      timers.remove(next);
      now = next.at();
      next.step().run();
    }
  }

  private final class FakeStream implements HistoryStream {
    @Override
    public CompletableFuture<?> append(byte[] batch) {
      CompletableFuture<Boolean> confirm = new CompletableFuture<>();
      confirms.add(
          () -> {
            if (failing == null || failing == DelayQueueException.Reason.UNCONFIRMED) {
              stored.add(batch);
            }
            var unused =
                failing == null
                    ? confirm.complete(true)
                    : confirm.completeExceptionally(
                        new DelayQueueException(failing, "as planned", null));
          });
      return confirm;
    }

    @Override
    public void schedule(Duration pause, Runnable step) {
      timers.add(new Timer(now + pause.toMillis(), step));
    }

    @Override
    public Reader reader() {
      throw new AssertionError("a recorder reads nothing");
    }
  }
}
