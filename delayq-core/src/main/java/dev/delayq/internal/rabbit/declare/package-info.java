/** Declaring queues, exchanges and bindings, and checking that they still exist. */
@NullMarked
package dev.delayq.internal.rabbit.declare;

import org.jspecify.annotations.NullMarked;
