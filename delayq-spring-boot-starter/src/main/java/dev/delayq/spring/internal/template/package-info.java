/** The template, and its calls when there is no outbox. */
@NullMarked
package dev.delayq.spring.internal.template;

import org.jspecify.annotations.NullMarked;
