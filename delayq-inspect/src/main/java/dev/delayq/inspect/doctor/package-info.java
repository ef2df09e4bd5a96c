/** Compares the broker with what a delay queue needs, and reports each fault with its remedy. */
@NullMarked
package dev.delayq.inspect.doctor;

import org.jspecify.annotations.NullMarked;
