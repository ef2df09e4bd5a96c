/** Numbers and delays as text, JSON, and failures. */
@NullMarked
package dev.delayq.inspect.support;

import org.jspecify.annotations.NullMarked;
