/** Passes through parked queues, and what is remembered of them. */
@NullMarked
package dev.delayq.console.internal.parked;

import org.jspecify.annotations.NullMarked;
