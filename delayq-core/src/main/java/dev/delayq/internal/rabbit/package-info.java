/** Connections to RabbitMQ, and threads. They know of no queue. */
@NullMarked
package dev.delayq.internal.rabbit;

import org.jspecify.annotations.NullMarked;
