package dev.delayq.console.internal.view;

import dev.delayq.History;

/** What was read from a history, with what may be missing from it. */
public record Covered<T>(T value, History.Coverage coverage) {}
