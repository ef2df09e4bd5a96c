package dev.delayq.bench.measure;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One benchmark message. Each measurement has its own batch number, so that a late message of an
 * earlier measurement is not counted.
 */
public record TestMessage(int batch, int index) {
  private static final int BODY_BYTES = 256;

  private static final AtomicInteger BATCHES = new AtomicInteger();
  private static final byte[] FILLER = new byte[BODY_BYTES];

  static {
    new Random(1).nextBytes(FILLER);
  }

  public static int newBatch() {
    return BATCHES.incrementAndGet();
  }

  public static TestMessage read(byte[] body) {
    ByteBuffer buffer = ByteBuffer.wrap(body);
    return new TestMessage(buffer.getInt(), buffer.getInt());
  }

  public static TestMessage withId(String id) {
    int dash = id.indexOf('-');
    return new TestMessage(
        Integer.parseInt(id, 0, dash, 10), Integer.parseInt(id, dash + 1, id.length(), 10));
  }

  public String id() {
    return batch + "-" + index;
  }

  public byte[] body() {
    return ByteBuffer.wrap(FILLER.clone()).putInt(batch).putInt(index).array();
  }
}
