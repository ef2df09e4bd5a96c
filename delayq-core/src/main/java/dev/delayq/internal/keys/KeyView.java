package dev.delayq.internal.keys;

import dev.delayq.internal.format.KeyRecord;

/** What a reader makes of the key stream. Time is an input, and decides only when to forget. */
public interface KeyView {
  /** Takes in the next record of the stream. One that was seen before is a resend, and ignored. */
  void apply(KeyRecord record, long now);

  /** Tells whether this record lies within what was read of its writer. */
  boolean hasRead(KeyRecord.Token token);

  /** Forgets what is past its time, such as an open whose writer crashed before publishing. */
  void forgetExpired(long now);
}
