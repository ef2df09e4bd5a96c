/** Counting, purging, deleting and browsing queues. */
@NullMarked
package dev.delayq.internal.rabbit.admin;

import org.jspecify.annotations.NullMarked;
