/** A small shop with made-up traffic, and the web console on its queues. */
@NullMarked
package dev.delayq.demo;

import org.jspecify.annotations.NullMarked;
