/** What the templates are given. */
@NullMarked
package dev.delayq.console.internal.view;

import org.jspecify.annotations.NullMarked;
