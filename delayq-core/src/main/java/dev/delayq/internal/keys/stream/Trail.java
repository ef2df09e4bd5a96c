package dev.delayq.internal.keys.stream;

import dev.delayq.internal.support.Ticker;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

/**
 * The last few batches that a read has taken. Only by them can a later read tell that it is in the
 * same stream, and not in one that was truncated or recreated and has other records at those
 * offsets.
 */
final class Trail {
  /** More than one, because a resent batch can land on its old offset in a truncated stream. */
  private static final int BATCHES = 8;

  /**
   * Identifies a place in one stream: after the batches from one offset to another.
   *
   * @param checksums eight hexadecimal digits for each of those batches
   */
  record Place(long from, long to, String checksums) {}

  private record Step(long offset, int checksum) {}

  private final Deque<Step> steps = new ArrayDeque<>();

  /** Reads up to the place, and returns the trail that ends there if the stream still has it. */
  static Optional<Trail> retrace(Place place, KeyStream.Cursor fromItsStart, Ticker ticker)
      throws IOException {
    Trail trail = new Trail();
    for (int i = 0;
        i < BATCHES && (trail.isEmpty() || trail.steps.getLast().offset() < place.to());
        i++) {
      trail.add(fromItsStart.next(ticker));
    }
    Place found = trail.place();
    // In a quiet stream the first of them can be weeks older than the last, and have expired.
    boolean isItsEnd =
        found.from() > place.from()
            && found.to() == place.to()
            && place.checksums().endsWith(found.checksums());
    return found.equals(place) || isItsEnd ? Optional.of(trail) : Optional.empty();
  }

  void add(KeyStream.Batch batch) {
    CRC32 checksum = new CRC32();
    checksum.update(batch.body());
    steps.add(new Step(batch.offset(), (int) checksum.getValue()));
    if (steps.size() > BATCHES) {
      steps.remove();
    }
  }

  /**
   * Tells whether a batch may be missing before this one. The broker takes an offset or more for
   * itself at the start of each segment, but also lets a slow reader skip the expired segments.
   */
  boolean mayHaveGapTo(KeyStream.Batch batch) {
    return !isEmpty() && batch.offset() > steps.getLast().offset() + 2;
  }

  boolean isEmpty() {
    return steps.isEmpty();
  }

  Place place() {
    String checksums =
        steps.stream()
            .map(step -> HexFormat.of().toHexDigits(step.checksum()))
            .collect(Collectors.joining());
    return new Place(steps.getFirst().offset(), steps.getLast().offset(), checksums);
  }
}
