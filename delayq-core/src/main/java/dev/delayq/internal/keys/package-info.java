/** Cancelling, replacing and finding messages by key. */
@NullMarked
package dev.delayq.internal.keys;

import org.jspecify.annotations.NullMarked;
