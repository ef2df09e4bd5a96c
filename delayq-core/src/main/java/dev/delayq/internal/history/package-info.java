/** Recording what happens to each message, and searching those records. */
@NullMarked
package dev.delayq.internal.history;

import org.jspecify.annotations.NullMarked;
