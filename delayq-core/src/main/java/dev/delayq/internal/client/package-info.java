/** The builders, and the wiring of the features into the objects that users hold. */
@NullMarked
package dev.delayq.internal.client;

import org.jspecify.annotations.NullMarked;
