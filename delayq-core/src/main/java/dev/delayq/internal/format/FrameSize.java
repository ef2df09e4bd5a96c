package dev.delayq.internal.format;

import java.util.HashMap;
import java.util.Map;

/**
 * How large a message's properties are and can become. They must fit one frame, and every hop adds
 * to {@code x-death}.
 *
 * @param headerBytes the size of the user's headers
 * @param largest the size that the properties can reach on the longest route
 */
public record FrameSize(long headerBytes, long largest) {
  /** Covers the other properties, delayq's headers and a parking note, but not the queue names. */
  private static final int FIXED_ALLOWANCE = 5_000;

  /** Eight wait queues and the target can each add an entry to x-death. */
  private static final int MAX_DEATHS = 9;

  public static FrameSize of(UserMessage content, RouteNames names) {
    Map<String, Object> headers = UserProperties.headersOf(content.properties());
    long keys = FieldTables.size(content.routingKey()) + FieldTables.size(headers.get("CC"));
    long death = 200 + 3L * names.name().length() + keys;
    long headerBytes = FieldTables.size(headers);
    return new FrameSize(headerBytes, FIXED_ALLOWANCE + headerBytes + MAX_DEATHS * death);
  }

  public void checkFits(int frameMax) {
    if (largest > frameMax) {
      throw new IllegalArgumentException(
          "the headers can grow to "
              + largest
              + " bytes on their way, and the connection's frame_max is "
              + frameMax
              + "; put large values in the body");
    }
  }

  /**
   * Leaves out the largest headers until a parking note fits. Only a foreign message whose headers
   * nearly fill a frame loses any, and it could not be kept at all otherwise.
   */
  public static UserMessage withRoomForNote(UserMessage content, int frameMax) {
    Map<String, Object> headers = new HashMap<>(UserProperties.headersOf(content.properties()));
    while (!headers.isEmpty() && FieldTables.size(headers) + FIXED_ALLOWANCE > frameMax) {
      headers.remove(FieldTables.largest(headers));
    }
    return content.with(content.properties().builder().headers(headers));
  }
}
