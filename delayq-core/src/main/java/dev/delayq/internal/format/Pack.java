package dev.delayq.internal.format;

import com.rabbitmq.client.AMQP.BasicProperties;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Several messages in the body of one; see docs/stored-format.md. */
public final class Pack {
  /** The format version in the stamp of a pack whose members are due when it arrives. */
  public static final int VERSION = 2;

  public static final int MAX_MEMBERS = 100;

  /** Bounds the sum of the members' {@link UserMessage#bytes}. */
  public static final int MAX_BYTES = 64 * 1024;

  private static final String CONTENT_TYPE = "application/vnd.delayq.pack";

  /** In bytes. Allowing for them spares the buffer most of its growing. */
  private static final int USUAL_PROPERTIES = 256;

  /** Reads what a pack has for one member. */
  interface Reader<T> {
    T read(DataInputStream in) throws IOException;
  }

  private Pack() {}

  /** Takes a member with the properties that it is to be read with. */
  public static byte[] encode(UserMessage member) {
    ByteArrayOutputStream bytes =
        new ByteArrayOutputStream(member.body().length + USUAL_PROPERTIES);
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      member.writeTo(out);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return bytes.toByteArray();
  }

  /** Takes a member that {@link #encode} wrote, or that has been read once. */
  public static InboundMessage decode(byte[] member) {
    try {
      return readMember(new DataInputStream(new ByteArrayInputStream(member)), null);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }

  /** Tells whether a member may have these properties. One that may not would damage its pack. */
  public static boolean canHold(BasicProperties properties) {
    try {
      FieldTables.checkValues(UserProperties.headersOf(properties));
      return true;
    } catch (IllegalArgumentException unfit) {
      return false;
    }
  }

  public static UserMessage of(String id, List<byte[]> members) {
    int length = members.stream().mapToInt(each -> each.length).sum();
    return write(id, length, body -> members.forEach(body::put));
  }

  /** Goes by the stamp alone, whichever delay queue it names. */
  public static boolean isPack(InboundMessage message) {
    return DelayHeaders.hasVersion(message.properties(), VERSION);
  }

  /** Returns none if the message is not a pack, or is damaged. */
  public static List<InboundMessage> members(InboundMessage message) {
    InboundMessage pack =
        new InboundMessage("", message.properties(), new byte[0], message.redelivered());
    return isPack(message) ? readAll(message.body(), in -> readMember(in, pack)) : List.of();
  }

  static UserMessage write(String id, int length, Consumer<ByteBuffer> content) {
    BasicProperties properties =
        new BasicProperties.Builder().messageId(id).contentType(CONTENT_TYPE).build();
    return new UserMessage(properties, Checksum.after(length, content), "");
  }

  /** Returns none if anything is wrong. */
  static <T> List<T> readAll(byte[] body, Reader<T> reader) {
    if (!Checksum.holds(body)) {
      return List.of();
    }
    int length = body.length - Checksum.BYTES;
    List<T> members = new ArrayList<>();
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(body, 0, length))) {
      while (in.available() > 0 && members.size() <= MAX_MEMBERS) {
        members.add(reader.read(in));
      }
    } catch (IOException | RuntimeException malformed) {
      return List.of();
    }
    return members.size() > MAX_MEMBERS ? List.of() : members;
  }

  static InboundMessage readMember(DataInputStream in, @Nullable InboundMessage pack)
      throws IOException {
    BasicProperties properties = new BasicProperties(in);
    long size = properties.getBodySize();
    // No broker has checked them, and a member must be fit to be published again.
    if (size < 0 || size > in.available() || !canHold(properties)) {
      throw new IOException("a malformed member");
    }
    return new InboundMessage("", properties, in.readNBytes((int) size), false, pack);
  }
}
