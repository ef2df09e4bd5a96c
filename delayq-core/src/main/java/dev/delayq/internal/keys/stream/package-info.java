/** The key log in a RabbitMQ stream. */
@NullMarked
package dev.delayq.internal.keys.stream;

import org.jspecify.annotations.NullMarked;
