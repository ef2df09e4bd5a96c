/** From a delivery to its outcome: handling, retries, parking and the early guard. */
@NullMarked
package dev.delayq.internal.handle;

import org.jspecify.annotations.NullMarked;
