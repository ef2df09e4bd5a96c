/** Measures delayq beside its peers. This module's README describes the method. */
@NullMarked
package dev.delayq.bench;

import org.jspecify.annotations.NullMarked;
