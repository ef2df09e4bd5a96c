package dev.delayq.inspect.broker;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;

/**
 * What the clients of a delay queue have recorded on the broker. A record outlasts its use.
 *
 * @param layouts each one that was ever used, those with delayq's own target first
 * @param clients each one whose wait queues it ever shared
 * @param currentClients those of them that it is not known to have left
 */
public record Records(
    List<RecordedLayout> layouts, List<String> clients, List<String> currentClients) {
  public static final Records NONE = new Records(List.of(), List.of(), List.of());

  /**
   * Chooses the layout to use when none is named. Of several only the default one is taken, because
   * it has no flag to ask for. Empty if someone has to choose.
   */
  public Optional<RecordedLayout> layout() {
    RecordedLayout first = layouts.isEmpty() ? RecordedLayout.DEFAULT : layouts.get(0);
    return Optional.of(first)
        .filter(only -> layouts.size() == 1 || only.equals(RecordedLayout.DEFAULT));
  }

  /** Writes the layouts as flags to choose from, without the default one. */
  public String flags() {
    return layouts.stream()
        .map(RecordedLayout::flags)
        .filter(flags -> !flags.isEmpty())
        .collect(joining(", or "));
  }
}
