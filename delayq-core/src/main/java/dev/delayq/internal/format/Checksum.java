package dev.delayq.internal.format;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/** The CRC-32 that ends a pack and an outbox's call. */
final class Checksum {
  static final int BYTES = 4;

  private Checksum() {}

  /** Returns what has been written, followed by its checksum. */
  static byte[] appendTo(ByteArrayOutputStream written) {
    return after(written.size(), buffer -> buffer.put(written.toByteArray()));
  }

  /** Returns content of this length, followed by its checksum. */
  static byte[] after(int length, Consumer<ByteBuffer> content) {
    byte[] bytes = new byte[length + BYTES];
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    content.accept(buffer);
    buffer.putInt(length, of(bytes, length));
    return bytes;
  }

  /** Tells whether there is some content, followed by its checksum. */
  static boolean holds(byte[] bytes) {
    int length = bytes.length - BYTES;
    return length > 0 && ByteBuffer.wrap(bytes).getInt(length) == of(bytes, length);
  }

  private static int of(byte[] bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
