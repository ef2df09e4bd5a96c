/** Words, times and query strings, with no I/O. */
@NullMarked
package dev.delayq.console.internal.text;

import org.jspecify.annotations.NullMarked;
