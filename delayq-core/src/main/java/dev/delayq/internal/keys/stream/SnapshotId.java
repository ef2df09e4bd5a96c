package dev.delayq.internal.keys.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.internal.format.Words;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Names a snapshot, and the place in the stream at which the table was as it says. Its parts come
 * after that place, among other records. See docs/stored-format.md.
 *
 * @param nonce tells it from another that was taken at the same place
 */
record SnapshotId(Trail.Place place, long takenAt, long nonce) {
  private static final String HEAD = "delayq-snapshot 1 ";
  private static final byte[] HEAD_BYTES = HEAD.getBytes(UTF_8);
  private static final String LAST = "last";
  private static final String MORE = "more";

  /** One stream message of a snapshot. */
  record Part(SnapshotId of, int number, boolean isLast) {
    static Optional<Part> parse(byte[] body) {
      if (Arrays.mismatch(body, HEAD_BYTES) != HEAD_BYTES.length) {
        return Optional.empty();
      }
      String start = new String(body, 0, Math.min(body.length, 256), UTF_8);
      Words words = new Words(start.lines().findFirst().orElseThrow().substring(HEAD.length()));
      try {
        return Optional.of(new Part(read(words), words.integer(), words.word().equals(LAST)));
      } catch (IllegalArgumentException damaged) {
        return Optional.empty();
      }
    }

    static Stream<String> lines(byte[] body) {
      return new String(body, UTF_8).lines().skip(1);
    }

    byte[] encode(String lines) {
      return (HEAD + Words.line(of, number, isLast ? LAST : MORE) + "\n" + lines).getBytes(UTF_8);
    }
  }

  static Optional<SnapshotId> parse(@Nullable String pointer) {
    try {
      return Optional.ofNullable(pointer).map(Words::new).map(SnapshotId::read);
    } catch (IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  private static SnapshotId read(Words words) {
    return new SnapshotId(
        new Trail.Place(words.number(), words.number(), words.word()),
        words.number(),
        words.number());
  }

  @Override
  public String toString() {
    return Words.line(place.from(), place.to(), place.checksums(), takenAt, nonce);
  }
}
