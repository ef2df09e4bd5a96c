/** One consumer: subscriptions bring messages, and a dispatcher starts them. */
@NullMarked
package dev.delayq.internal.rabbit.consume;

import org.jspecify.annotations.NullMarked;
