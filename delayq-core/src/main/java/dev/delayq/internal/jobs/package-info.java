/** Schedules and recurring jobs: keyed messages that repeat. */
@NullMarked
package dev.delayq.internal.jobs;

import org.jspecify.annotations.NullMarked;
