/** What the buttons do. */
@NullMarked
package dev.delayq.console.internal.action;

import org.jspecify.annotations.NullMarked;
