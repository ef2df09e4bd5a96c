package dev.delayq.internal.format;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Message;
import dev.delayq.internal.support.Checks;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A call as an outbox keeps it; see docs/stored-format.md.
 *
 * @param key empty for a message with no key
 * @param content null for a cancel
 * @param rule a stored {@link Rule}, if the message repeats
 */
public record StoredCall(
    String key, long dueAt, @Nullable UserMessage content, @Nullable String rule) {
  private static final int VERSION = 1;
  private static final int VERSION_WITH_RULE = 2;

  public static StoredCall cancel(String key) {
    return new StoredCall(key, 0, null, null);
  }

  /** Returns a message as one word, for a key record. */
  public static String encode(UserMessage content) {
    return Base64.getEncoder().encodeToString(new StoredCall("", 0, content, null).toBytes());
  }

  /** Throws {@link IllegalArgumentException} for what {@link #encode} did not write. */
  public static UserMessage decode(String word) {
    return Checks.given("the stored message", parse(Base64.getDecoder().decode(word)).content());
  }

  public Optional<String> keyIfAny() {
    return key.isEmpty() ? Optional.empty() : Optional.of(key);
  }

  public byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(rule == null ? VERSION : VERSION_WITH_RULE);
      if (rule != null) {
        out.writeUTF(rule);
      }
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
    if (bytes[0] != VERSION && bytes[0] != VERSION_WITH_RULE) {
      throw new IllegalArgumentException(
          "the prepared call has version " + bytes[0] + "; this release reads only 1 and 2");
    }
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, 1, length - 1))) {
      String rule = bytes[0] == VERSION_WITH_RULE ? in.readUTF() : null;
      String key = in.readUTF();
      if (!in.readBoolean()) {
        return cancel(key);
      }
      long dueAt = in.readLong();
      String routingKey = in.readUTF();
      Message message = Message.from(new BasicProperties(in), in.readAllBytes());
      return new StoredCall(key, dueAt, UserMessage.of(message.withRoutingKey(routingKey)), rule);
    } catch (IOException malformed) {
      throw new IllegalArgumentException("the prepared call is malformed", malformed);
    }
  }
}
