/** Calls that are checked now and sent later, as by an outbox. */
@NullMarked
package dev.delayq.internal.prepared;

import org.jspecify.annotations.NullMarked;
