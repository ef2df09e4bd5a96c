package dev.delayq.internal.format;

import dev.delayq.internal.support.Checks;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** A pack that waits one step, after which each member has the rest of its own delay to wait. */
public final class MixedPack {
  /** The format version in its stamp. */
  public static final int VERSION = 3;

  /** A member as {@link Pack#encode} gives it, and how long it has to wait after the step. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and the member is never changed.
  public record Entry(long restMillis, byte[] member) {}

  private MixedPack() {}

  public static UserMessage of(String id, List<Entry> entries) {
    int length = entries.stream().mapToInt(each -> Long.BYTES + each.member.length).sum();
    return Pack.write(
        id,
        length,
        body -> entries.forEach(each -> body.putLong(each.restMillis).put(each.member)));
  }

  /** Goes by the stamp alone, whichever delay queue it names. */
  public static boolean isMixedPack(InboundMessage message) {
    return DelayHeaders.hasVersion(message.properties(), VERSION);
  }

  /** Returns none if the message is not a mixed pack, or is damaged. */
  public static List<Entry> entries(InboundMessage message) {
    byte[] body = message.body();
    return isMixedPack(message) ? Pack.readAll(body, in -> readEntry(in, body)) : List.of();
  }

  /** It reads the member too, since a malformed one would damage the next pack that it is in. */
  private static Entry readEntry(DataInputStream in, byte[] body) throws IOException {
    long rest = in.readLong();
    if (rest < 0 || rest > Checks.LONGEST_DELAY.toMillis()) {
      throw new IOException("no delay");
    }
    int end = body.length - Checksum.BYTES;
    int from = end - in.available();
    var unused = Pack.readMember(in, null);
    return new Entry(rest, Arrays.copyOfRange(body, from, end - in.available()));
  }
}
