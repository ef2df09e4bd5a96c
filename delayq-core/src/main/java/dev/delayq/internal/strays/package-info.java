/** Sends on the messages of shared wait queues whose next queue was missing. */
@NullMarked
package dev.delayq.internal.strays;

import org.jspecify.annotations.NullMarked;
