package dev.delayq.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * The rows that were written for one delay queue with the same settings. One relay sends them, and
 * only a relay that has those settings may.
 *
 * @param route the writer's {@link dev.delayq.PreparedCalls#route}, or {@link #ANY_ROUTE}
 */
record Lane(long id, String queue, String route) {
  static final String ANY_ROUTE = "";

  static Lane of(String queue, String route) {
    return new Lane(ByteBuffer.wrap(digest(queue, route)).getLong(), queue, route);
  }

  /** A route also says how long key records are kept, which was once a setting and is no matter. */
  boolean leadsAs(String otherRoute) {
    return withoutDays(route).equals(withoutDays(otherRoute));
  }

  private static String withoutDays(String route) {
    return route.replaceFirst("^(\\S+) [0-9]+D ", "$1 ");
  }

  /** A digest, because keys are compared exactly and a column's collation may not do that. */
  static String keyHash(String queue, String key) {
    return HexFormat.of().formatHex(digest(queue, key));
  }

  private static byte[] digest(String queue, String text) {
    try {
      return MessageDigest.getInstance("SHA-256").digest((queue + "\n" + text).getBytes(UTF_8));
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException("Every JVM has SHA-256", impossible);
    }
  }
}
