package dev.delayq.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.internal.format.KeyRecord.Token;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A keyed message that has not ended. There may be millions, so its texts share one array. */
final class KeyEntry implements Comparable<KeyEntry> {
  static final long UNKNOWN = Long.MAX_VALUE;

  /** Only a commit commits it. */
  static final int TENTATIVE = 1;

  /** It ran while it was tentative. */
  static final int HANDLED = 2;

  /** The handler of an earlier message of its key scheduled it. */
  static final int FOLLOWER = 4;

  /** No follower replaces it. */
  static final int FOLLOWED = 8;

  /** Of the entry with its place in the table's collections, but without its texts. */
  private static final int BYTES = 135;

  private static final int UUID_BYTES = 16;
  private static final Pattern UUID_FORM =
      Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

  enum Stage {
    OPEN,
    /** Still open, and an earlier open of its key has been committed since. */
    OVERTAKEN,
    /** Nobody counts on it, after a failed publish or a purge, but it may still come. */
    UNCONFIRMED,
    STORED,
    PARKED,
    /** Parked because its records were missing. It runs only once it has been replayed. */
    DOUBTED
  }

  final KeyWriterState writer;
  final long sequence;

  /** The other entries of its key, in the order of their opens. */
  @Nullable KeyEntry older;

  @Nullable KeyEntry newer;
  Stage stage = Stage.OPEN;
  byte flags;
  long due = UNKNOWN;
  int attempt = 1;
  @Nullable Repetition repetition;
  boolean isGone;

  /** Set while a snapshot has yet to write it. */
  boolean isAwaited;

  private final int keyLength;
  private byte[] keyAndId;
  private boolean idIsUuid;

  KeyEntry(KeyWriterState writer, long sequence, String key) {
    this.writer = writer;
    this.sequence = sequence;
    this.keyAndId = key.getBytes(UTF_8);
    this.keyLength = keyAndId.length;
  }

  /** Returns what is equal to the entries of this key. */
  static KeyEntry probe(String key) {
    return new KeyEntry(KeyWriterState.NOBODY, 0, key);
  }

  void describe(long due, int attempt, String id) {
    this.due = due;
    this.attempt = attempt;
    // Most ids are of delayq's own making, and their text would be a sixth of the table.
    idIsUuid = UUID_FORM.matcher(id).matches();
    byte[] bytes = idIsUuid ? HexFormat.of().parseHex(id.replace("-", "")) : id.getBytes(UTF_8);
    keyAndId = Arrays.copyOf(keyAndId, keyLength + bytes.length);
    System.arraycopy(bytes, 0, keyAndId, keyLength, bytes.length);
  }

  boolean is(int flag) {
    return (flags & flag) != 0;
  }

  void set(int flag, boolean value) {
    flags = (byte) (value ? flags | flag : flags & ~flag);
  }

  boolean isParked() {
    return stage == Stage.PARKED || stage == Stage.DOUBTED;
  }

  boolean isOpen() {
    return stage == Stage.OPEN || stage == Stage.OVERTAKEN;
  }

  boolean isStored() {
    return stage.compareTo(Stage.STORED) >= 0;
  }

  boolean keyStartsWith(KeyEntry prefix) {
    return keyLength >= prefix.keyLength
        && Arrays.equals(keyAndId, 0, prefix.keyLength, prefix.keyAndId, 0, prefix.keyLength);
  }

  String key() {
    return new String(keyAndId, 0, keyLength, UTF_8);
  }

  String id() {
    if (!idIsUuid) {
      return new String(keyAndId, keyLength, keyAndId.length - keyLength, UTF_8);
    }
    ByteBuffer uuid = ByteBuffer.wrap(keyAndId, keyLength, UUID_BYTES);
    return new UUID(uuid.getLong(), uuid.getLong()).toString();
  }

  Token token() {
    return new Token(writer.id, sequence);
  }

  long nextDue() {
    return repetition == null ? due : repetition.due();
  }

  /** Returns about how much of the heap it takes. */
  long bytes() {
    return (long) BYTES
        + keyAndId.length
        + (repetition == null ? 0 : BYTES + repetition.message().length());
  }

  /** Entries are equal by their key, so that the table's map needs no key objects. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof KeyEntry entry && compareTo(entry) == 0;
  }

  @Override
  public int hashCode() {
    int hash = 0;
    for (int i = 0; i < keyLength; i++) {
      hash = 31 * hash + keyAndId[i];
    }
    return hash;
  }

  @Override
  public int compareTo(KeyEntry other) {
    return Arrays.compareUnsigned(keyAndId, 0, keyLength, other.keyAndId, 0, other.keyLength);
  }
}
