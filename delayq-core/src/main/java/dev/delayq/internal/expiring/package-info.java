/** The queue whose TTL drops messages. */
@NullMarked
package dev.delayq.internal.expiring;

import org.jspecify.annotations.NullMarked;
