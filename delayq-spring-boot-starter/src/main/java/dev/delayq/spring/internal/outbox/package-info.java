/** The template's calls as rows of the outbox, and the relay that sends them. */
@NullMarked
package dev.delayq.spring.internal.outbox;

import org.jspecify.annotations.NullMarked;
