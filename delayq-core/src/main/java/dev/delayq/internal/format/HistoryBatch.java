package dev.delayq.internal.format;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One message of a history's stream; see docs/stored-format.md.
 *
 * @param sequence counts the writer's batches from 1, and is the same in one that is sent again
 * @param isAtRest whether the writer has nothing more to write. If not, another batch follows.
 * @param lost the events that it has had to drop since its last batch
 */
public record HistoryBatch(
    String writer,
    long sequence,
    long writtenAt,
    boolean isAtRest,
    Lost lost,
    List<HistoryRecord> records) {
  private static final int VERSION = 1;

  /** How many events were dropped, and the times of the first and the last. */
  public record Lost(long events, long from, long until) {
    public static final Lost NOTHING = new Lost(0, 0, 0);

    public Lost and(Lost more) {
      return events == 0
          ? more
          : more.events == 0
              ? this
              : new Lost(
                  events + more.events, Math.min(from, more.from), Math.max(until, more.until));
    }
  }

  /** Takes each record as its {@link HistoryRecord#toBytes}. */
  public static byte[] encode(
      String writer,
      long sequence,
      long writtenAt,
      boolean isAtRest,
      Lost lost,
      List<byte[]> records) {
    ByteArrayOutputStream bytes =
        new ByteArrayOutputStream(records.stream().mapToInt(each -> each.length).sum() + 96);
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      out.writeUTF(writer);
      out.writeLong(sequence);
      out.writeLong(writtenAt);
      out.writeBoolean(isAtRest);
      out.writeLong(lost.events());
      out.writeLong(lost.from());
      out.writeLong(lost.until());
      records.forEach(bytes::writeBytes);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return Checksum.appendTo(bytes);
  }

  /** Returns empty if it is damaged, foreign or of a later version. */
  public static Optional<HistoryBatch> parse(byte[] bytes) {
    if (!Checksum.holds(bytes) || bytes[0] != VERSION) {
      return Optional.empty();
    }
    List<HistoryRecord> records = new ArrayList<>();
    try (DataInputStream in =
        new DataInputStream(
            new ByteArrayInputStream(bytes, 1, bytes.length - Checksum.BYTES - 1))) {
      HistoryBatch batch =
          new HistoryBatch(
              in.readUTF(),
              in.readLong(),
              in.readLong(),
              in.readBoolean(),
              new Lost(in.readLong(), in.readLong(), in.readLong()),
              records);
      while (in.available() > 0) {
        HistoryRecord.read(in).ifPresent(records::add);
      }
      return Optional.of(batch);
    } catch (IOException malformed) {
      return Optional.empty();
    }
  }

  /** Returns when the first thing that it tells of happened. */
  public long earliest() {
    return records.stream().mapToLong(HistoryRecord::atMillis).reduce(writtenAt, Math::min);
  }
}
