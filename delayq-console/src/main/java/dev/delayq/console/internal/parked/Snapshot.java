package dev.delayq.console.internal.parked;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.ParkedMessage;
import dev.delayq.inspect.ErrorGroups;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one pass left in a parked queue.
 *
 * @param seen how many messages that was
 * @param counted how many the broker was thought to have then, where a pack is one
 */
public record Snapshot(Instant began, List<Part> parts, long seen, long counted) {
  private static final int MAX_GROUPS = 1_000;
  private static final int MAX_WHOLE_IN_GROUP = 250;
  private static final int BYTES_OF_ENTRY = 160;
  private static final int BYTES_OF_WHOLE = 800;

  /** A line of a list, with the message if there was room for it. */
  public record Entry(
      String queue,
      String id,
      @Nullable String key,
      Instant parkedAt,
      int attempts,
      @Nullable Whole whole) {}

  /**
   * One queue's messages with errors that are alike.
   *
   * @param group names the error in a link, the same in every queue and process
   * @param entries the oldest of them, as many as there was room for
   */
  public record Part(
      String queue,
      String group,
      String error,
      long count,
      Instant first,
      Instant last,
      List<Entry> entries) {}

  static Snapshot empty(Instant asOf) {
    return new Snapshot(asOf, List.of(), 0, 0);
  }

  static String groupOf(String error) {
    return digest(ErrorGroups.keyOf(error));
  }

  private static String digest(String key) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(key.getBytes(UTF_8));
      return HexFormat.of().formatHex(hash, 0, 16);
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** How many are in none of the parts, because there are too many different errors. */
  public long ungrouped() {
    return seen - parts.stream().mapToLong(Part::count).sum();
  }

  Optional<Whole> find(String id, Instant parkedAt) {
    return parts.stream()
        .flatMap(part -> part.entries().stream())
        .filter(entry -> entry.id().equals(id) && entry.parkedAt().equals(parkedAt))
        .findFirst()
        .map(Entry::whole);
  }

  /** Takes the messages of a pass. It counts them all, and remembers what fits its budget. */
  static final class Collector {
    private final String queue;
    private final Instant began = Instant.now();
    private final ErrorGroups groups = new ErrorGroups();
    private final Map<String, List<Entry>> entries = new HashMap<>();
    private long roomForEntries;
    private long roomForWholes;

    Collector(String queue, long bytes) {
      this.queue = queue;
      this.roomForWholes = bytes / 4;
      this.roomForEntries = bytes - roomForWholes;
    }

    void add(ParkedMessage message) {
      groups.add(message.id(), message.error(), message.parkedAt());
      String errorKey = ErrorGroups.keyOf(message.error());
      if (entries.size() == ErrorGroups.MAX_GROUPS && !entries.containsKey(errorKey)) {
        return;
      }
      List<Entry> group = entries.computeIfAbsent(errorKey, any -> new ArrayList<>());
      String key = message.key().orElse(null);
      roomForEntries -= BYTES_OF_ENTRY + message.id().length() + (key == null ? 0 : key.length());
      // However late a group begins, it has a message to open.
      if (roomForEntries >= 0 || group.isEmpty()) {
        Whole whole = group.size() < MAX_WHOLE_IN_GROUP ? keep(message) : null;
        group.add(
            new Entry(queue, message.id(), key, message.parkedAt(), message.attempts(), whole));
      }
    }

    /** No message takes over half of what is left, so that a large one leaves room for others. */
    private @Nullable Whole keep(ParkedMessage message) {
      if (roomForWholes < 2 * BYTES_OF_WHOLE) {
        return null;
      }
      long bytes =
          BYTES_OF_WHOLE
              + sizeOf(message.body())
              + sizeOf(message.error())
              + sizeOf(message.headers());
      if (bytes > roomForWholes / 2) {
        return null;
      }
      roomForWholes -= bytes;
      return Whole.of(message);
    }

    private static long sizeOf(@Nullable Object value) {
      if (value instanceof Map<?, ?> map) {
        return sizeOf(List.copyOf(map.keySet())) + sizeOf(new ArrayList<>(map.values()));
      } else if (value instanceof List<?> list) {
        return 48 + list.stream().mapToLong(Collector::sizeOf).sum();
      }
      return 48L + (value instanceof byte[] bytes ? bytes.length : String.valueOf(value).length());
    }

    Snapshot finish(long counted) {
      List<Part> parts =
          groups.largest(MAX_GROUPS).stream()
              .map(
                  group ->
                      new Part(
                          queue,
                          digest(group.key()),
                          group.error(),
                          group.count(),
                          group.first(),
                          group.last(),
                          List.copyOf(entries.getOrDefault(group.key(), List.of()))))
              .toList();
      return new Snapshot(began, parts, groups.matched(), counted);
    }
  }
}
