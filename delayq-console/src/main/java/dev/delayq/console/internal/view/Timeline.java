package dev.delayq.console.internal.view;

import dev.delayq.History;
import java.util.List;
import java.util.Map;

/**
 * What happened to a key or an id, in any queues.
 *
 * @param events the latest first
 * @param omitted how many earlier ones are left out
 * @param coverage by queue
 */
public record Timeline(
    List<Happening> events,
    long omitted,
    Map<String, History.Coverage> coverage,
    List<String> problems) {}
