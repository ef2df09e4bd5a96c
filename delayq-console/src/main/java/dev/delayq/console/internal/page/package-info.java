/** The pages, which only look. */
@NullMarked
package dev.delayq.console.internal.page;

import org.jspecify.annotations.NullMarked;
