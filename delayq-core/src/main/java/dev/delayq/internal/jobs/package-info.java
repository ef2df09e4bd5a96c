/** Recurring work, on top of scheduling, handling and keys. */
@NullMarked
package dev.delayq.internal.jobs;

import org.jspecify.annotations.NullMarked;
