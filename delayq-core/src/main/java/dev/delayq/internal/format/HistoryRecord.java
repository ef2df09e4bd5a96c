package dev.delayq.internal.format;

import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.internal.support.Text;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * One event of a history; see docs/stored-format.md. Absent text is empty, and an absent time is
 * {@link #NONE}.
 *
 * @param token that of a keyed message's open record, which tells it from others with its id
 * @param stored the message as a {@link StoredCall}, or no bytes
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
public record HistoryRecord(
    History.Kind kind,
    long atMillis,
    String idText,
    String keyText,
    String token,
    int attempt,
    long dueMillis,
    long lateMillis,
    String detailText,
    byte[] stored)
    implements History.Event {

  public static final long NONE = -1;

  private static final int MAX_MESSAGE_BYTES = 1024 * 1024;
  private static final byte[] NO_MESSAGE = {};

  /** A kind is stored as its place here. */
  private static final List<History.Kind> CODES =
      List.of(
          History.Kind.SCHEDULED,
          History.Kind.HANDLED,
          History.Kind.RETRIED,
          History.Kind.SNOOZED,
          History.Kind.PARKED,
          History.Kind.CANCELLED,
          History.Kind.DROPPED,
          History.Kind.REPLAYED,
          History.Kind.DISCARDED);

  /** Describes an event of the message that has these headers. */
  public static HistoryRecord of(History.Kind kind, long at, String id, DelayHeaders headers) {
    return new HistoryRecord(
        kind,
        at,
        id,
        headers.text(HeaderNames.KEY).orElse(""),
        headers.text(HeaderNames.TOKEN).orElse(""),
        headers.attempt(),
        NONE,
        NONE,
        "",
        NO_MESSAGE);
  }

  /** Describes a schedule or a replay, after which the message is at its first attempt. */
  public static HistoryRecord sent(
      History.Kind kind, long at, UserMessage content, DelayHeaders headers, long due) {
    return new HistoryRecord(
        kind,
        at,
        content.id(),
        headers.text(HeaderNames.KEY).orElse(""),
        headers.text(HeaderNames.TOKEN).orElse(""),
        1,
        due,
        NONE,
        "",
        content.bytes() > MAX_MESSAGE_BYTES
            ? NO_MESSAGE
            : new StoredCall("", 0, content, null).toBytes());
  }

  public static HistoryRecord cancelled(long at, String key) {
    return new HistoryRecord(
        History.Kind.CANCELLED, at, "", key, "", 0, NONE, NONE, "", NO_MESSAGE);
  }

  /** A job's run has no key, and belongs under its job's. */
  public HistoryRecord from(String queue, ResourceNames names) {
    return names.isJobQueue(queue)
        ? new HistoryRecord(
            kind,
            atMillis,
            idText,
            JobTimer.key(queue.substring(names.jobQueuePrefix().length())),
            token,
            attempt,
            dueMillis,
            lateMillis,
            detailText,
            stored)
        : this;
  }

  /** Adds what came of an attempt. */
  public HistoryRecord withOutcome(long due, long late, String detail) {
    return new HistoryRecord(
        kind, atMillis, idText, keyText, token, attempt, due, late, detail, stored);
  }

  /** Returns an event that ends this one's message. */
  public HistoryRecord endedBy(History.Kind end, long at) {
    return new HistoryRecord(end, at, idText, keyText, token, 0, NONE, NONE, "", NO_MESSAGE);
  }

  public byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(stored.length + 160);
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(CODES.indexOf(kind));
      out.writeLong(atMillis);
      out.writeUTF(idText);
      out.writeUTF(keyText);
      out.writeUTF(token);
      out.writeInt(attempt);
      out.writeLong(dueMillis);
      out.writeLong(lateMillis);
      out.writeUTF(detailText);
      out.writeInt(stored.length);
      out.write(stored);
    } catch (IOException tooLong) {
      throw new UncheckedIOException(tooLong);
    }
    return bytes.toByteArray();
  }

  /** Returns empty for a kind that a later release has added. */
  static Optional<HistoryRecord> read(DataInputStream in) throws IOException {
    int code = in.readUnsignedByte();
    HistoryRecord record =
        new HistoryRecord(
            CODES.get(code % CODES.size()),
            in.readLong(),
            in.readUTF(),
            in.readUTF(),
            in.readUTF(),
            in.readInt(),
            in.readLong(),
            in.readLong(),
            in.readUTF(),
            readMessage(in));
    return code < CODES.size() ? Optional.of(record) : Optional.empty();
  }

  private static byte[] readMessage(DataInputStream in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > in.available()) {
      throw new IOException("a message is longer than its batch");
    }
    return in.readNBytes(length);
  }

  /** Empty also for a foreign message that delayq would refuse to schedule. */
  public Optional<UserMessage> content() {
    try {
      return stored.length == 0
          ? Optional.empty()
          : Optional.ofNullable(StoredCall.parse(stored).content());
    } catch (IllegalArgumentException refused) {
      return Optional.empty();
    }
  }

  @Override
  public Instant at() {
    return Instant.ofEpochMilli(atMillis);
  }

  @Override
  public Optional<String> id() {
    return ifAny(idText);
  }

  @Override
  public Optional<String> key() {
    return ifAny(keyText);
  }

  @Override
  public Optional<Instant> dueAt() {
    return dueMillis == NONE ? Optional.empty() : Optional.of(Instant.ofEpochMilli(dueMillis));
  }

  @Override
  public Optional<Duration> lateness() {
    return lateMillis == NONE ? Optional.empty() : Optional.of(Duration.ofMillis(lateMillis));
  }

  @Override
  public Optional<String> detail() {
    return ifAny(detailText);
  }

  @Override
  public Optional<Message> message() {
    return content().map(content -> content.toMessage(key()));
  }

  /** Leaves out the message, which may be private. */
  @Override
  public String toString() {
    return at()
        + " "
        + kind
        + " "
        + Text.quote(idText.isEmpty() ? keyText : idText)
        + (attempt == 0 ? "" : ", attempt " + attempt);
  }

  private static Optional<String> ifAny(String text) {
    return text.isEmpty() ? Optional.empty() : Optional.of(text);
  }
}
