/** What Actuator is told of the problems of the queues and the outbox. */
@NullMarked
package dev.delayq.spring.internal.health;

import org.jspecify.annotations.NullMarked;
