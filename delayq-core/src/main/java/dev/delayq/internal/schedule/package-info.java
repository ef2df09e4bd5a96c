/** A message on its way out: check, route, publish. */
@NullMarked
package dev.delayq.internal.schedule;

import org.jspecify.annotations.NullMarked;
