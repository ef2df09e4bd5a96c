package dev.delayq.internal.format;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Message;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A call as an outbox keeps it; see docs/stored-format.md.
 *
 * @param key empty for a message with no key
 * @param content null for a cancel
 */
public record StoredCall(String key, long dueAt, @Nullable UserMessage content) {
  private static final int VERSION = 1;

  public static StoredCall cancel(String key) {
    return new StoredCall(key, 0, null);
  }

  public Optional<String> keyIfAny() {
    return key.isEmpty() ? Optional.empty() : Optional.of(key);
  }

  public byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      out.writeUTF(key);
      out.writeBoolean(content != null);
      if (content != null) {
        out.writeLong(dueAt);
        out.writeUTF(content.routingKey());
        content.writeTo(out);
      }
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return Checksum.appendTo(bytes);
  }

  /** Throws {@link IllegalArgumentException} for bytes that {@link #toBytes} did not write. */
  public static StoredCall parse(byte[] bytes) {
    int length = bytes.length - Checksum.BYTES;
    if (!Checksum.holds(bytes)) {
      throw new IllegalArgumentException(
          "these " + bytes.length + " bytes are not a prepared call, or are damaged");
    }
    if (bytes[0] != VERSION) {
      throw new IllegalArgumentException(
          "the prepared call has version " + bytes[0] + "; this release reads only " + VERSION);
    }
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 1, length - 1))) {
      String key = in.readUTF();
      if (!in.readBoolean()) {
        return cancel(key);
      }
      long dueAt = in.readLong();
      String routingKey = in.readUTF();
      Message message = Message.from(new BasicProperties(in), in.readAllBytes());
      return new StoredCall(key, dueAt, UserMessage.of(message.withRoutingKey(routingKey)));
    } catch (IOException malformed) {
      throw new IllegalArgumentException("the prepared call is malformed", malformed);
    }
  }
}
