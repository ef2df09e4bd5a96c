package dev.delayq.bench.report;

import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.peer.Peer;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.HdrHistogram.Histogram;

/** The figures that a run has measured so far, by metric and peer. */
public final class Results {
  private final Map<Metric, Map<Peer, Series>> series = new EnumMap<>(Metric.class);
  private final Map<Peer, Histogram> lateness = new EnumMap<>(Peer.class);

  public void add(Metric metric, Peer peer, Sample sample) {
    seriesFor(metric, peer).add(sample);
  }

  public void fail(Metric metric, Peer peer, String reason) {
    seriesFor(metric, peer).fail(reason);
    if (metric == Metric.LATENESS_P99) {
      // These come from the same measurement, so they fail with it.
      seriesFor(Metric.LATENESS_P50, peer).fail(reason);
      seriesFor(Metric.LATENESS_MAX, peer).fail(reason);
      lateness.remove(peer);
    } else if (metric == Metric.STEADY_P99) {
      seriesFor(Metric.STEADY_P50, peer).fail(reason);
    } else if (metric == Metric.MIXED_P99) {
      seriesFor(Metric.MIXED_P50, peer).fail(reason);
      seriesFor(Metric.MIXED_MAX, peer).fail(reason);
    }
  }

  public void addLateness(Peer peer, Histogram micros) {
    lateness.computeIfAbsent(peer, key -> new Histogram(3)).add(micros);
  }

  public Map<Peer, Series> of(Metric metric) {
    return series.getOrDefault(metric, Map.of());
  }

  public int rounds(Metric metric, Peer peer) {
    return of(metric).getOrDefault(peer, new Series()).rounds();
  }

  /** Returns each peer's lateness in microseconds, all rounds together. */
  public Map<Peer, Histogram> lateness() {
    return lateness;
  }

  Set<Peer> peers() {
    Set<Peer> peers = EnumSet.noneOf(Peer.class);
    series.values().forEach(row -> peers.addAll(row.keySet()));
    return peers;
  }

  public boolean hasFailures() {
    return series.values().stream()
        .flatMap(row -> row.values().stream())
        .anyMatch(each -> each.failure().isPresent());
  }

  private Series seriesFor(Metric metric, Peer peer) {
    return series
        .computeIfAbsent(metric, key -> new EnumMap<>(Peer.class))
        .computeIfAbsent(peer, key -> new Series());
  }
}
