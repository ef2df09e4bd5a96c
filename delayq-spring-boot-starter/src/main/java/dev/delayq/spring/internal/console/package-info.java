/** The web console as a servlet. It is loaded only where the application has asked for it. */
@NullMarked
package dev.delayq.spring.internal.console;

import org.jspecify.annotations.NullMarked;
