/** The history in a RabbitMQ stream. */
@NullMarked
package dev.delayq.internal.history.stream;

import org.jspecify.annotations.NullMarked;
