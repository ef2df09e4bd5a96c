/** What delayq asks of a broker: RabbitMQ, or the test kit's. Interfaces and plain data only. */
@NullMarked
package dev.delayq.internal.broker;

import org.jspecify.annotations.NullMarked;
