package dev.delayq.console.internal.view;

import java.util.List;

/**
 * What several queues had to say.
 *
 * @param cut whether there are more items than these
 * @param problems why a queue is left out, in words
 */
public record Across<T>(List<T> items, boolean cut, List<String> problems) {}
