package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.layout.DeclarationGroup;

/**
 * The steps of declaring. Each blocks, and throws {@link DelayQueueException} if it fails.
 * Thread-safe.
 */
interface Declarer {
  /**
   * Creates the queues and exchanges, or sees that they exist where this client may not. Tells
   * whether one of the queues is new, and so needs a {@link #flush}.
   */
  boolean create(DeclarationGroup group);

  /**
   * Puts the queues just declared on disk. The newest quorum queue on a node does not survive a
   * crash in its first second, confirmed messages included, because Ra saves its name directory
   * late; making another queue saves it at once.
   */
  void flush();

  /** Takes note that a flush has followed the creation of this group. */
  void flushed(DeclarationGroup group);

  /**
   * Comes after {@link #flush}, so that no message enters a queue that is not yet on disk.
   *
   * @param alsoForOthers whether to make the bindings that this client does not use
   */
  void bind(DeclarationGroup group, boolean alsoForOthers);

  /** Tells whether all is there that could be created, and throws if anything else is missing. */
  boolean exists(DeclarationGroup group);
}
