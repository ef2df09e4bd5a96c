/** Work in the background, so that no request waits for the broker. */
@NullMarked
package dev.delayq.console.internal.work;

import org.jspecify.annotations.NullMarked;
