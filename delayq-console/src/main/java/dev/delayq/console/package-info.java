/** A web console for delay queues. Start at {@link dev.delayq.console.Console}. */
@NullMarked
package dev.delayq.console;

import org.jspecify.annotations.NullMarked;
