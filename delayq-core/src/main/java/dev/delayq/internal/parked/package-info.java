/** Peeking at, replaying and discarding parked messages. */
@NullMarked
package dev.delayq.internal.parked;

import org.jspecify.annotations.NullMarked;
