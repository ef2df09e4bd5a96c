/** Follows Spring's transactions, for calls that depend on their outcome. */
@NullMarked
package dev.delayq.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
