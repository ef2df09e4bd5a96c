package dev.delayq.compat.second;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Leaves packs and a job's timer on a broker, as the manual shows. */
public final class PacksAndJobs implements BiConsumer<String, String> {
  /** Far off, and the same for every process. */
  private static final Recurrence NEW_YEAR_2099 = after -> Instant.parse("2099-01-01T00:00:00Z");

  @Override
  public void accept(String uri, String name) {
    try (DelayQueue queue = DelayQueue.builder().uri(uri).name(name).packing().build()) {
      IntStream.range(0, 2_000)
          .mapToObj(Integer::toString)
          .map(
              id ->
                  queue.scheduleAsync(
                      Message.of("body " + id).withId(id).withKey(id), Duration.ofHours(2)))
          .toList()
          .forEach(CompletableFuture::join);
      queue.cancel("7");
      queue.recurring("job", NEW_YEAR_2099, delivery -> {});
    }
  }
}
