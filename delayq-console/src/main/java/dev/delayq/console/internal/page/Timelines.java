package dev.delayq.console.internal.page;

import dev.delayq.History;
import dev.delayq.Message;
import dev.delayq.console.internal.view.Across;
import dev.delayq.console.internal.view.Happening;
import dev.delayq.console.internal.view.Payload;
import dev.delayq.console.internal.view.Range;
import dev.delayq.console.internal.view.Timeline;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Progress;
import dev.delayq.inspect.Fleet;
import dev.delayq.inspect.Fleet.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.DoubleConsumer;

/** One search of several histories for a key or an id. */
final class Timelines {
  private static final int MAX_EVENTS = 1_000;

  private final Fleet fleet;
  private final Visit.Rights rights;
  private final String key;
  private final String id;
  private final Range range;
  private final Map<String, History.Coverage> coverage = new TreeMap<>();
  private long found;

  /** For the latest messages. The earlier events are shown without theirs. */
  private long roomForMessages = Payload.MAX_CHARACTERS;

  private Timelines(Fleet fleet, Visit.Rights rights, String key, String id, Range range) {
    this.fleet = fleet;
    this.rights = rights;
    this.key = key;
    this.id = id;
    this.range = range;
  }

  /** Goes by the id if the key is empty. Empty if none of the queues keeps a history. */
  static Optional<Answer<Timeline>> ask(
      Board board, Visit visit, List<Summary> queues, String key, String id) {
    List<String> names = Board.names(queues.stream().filter(Summary::hasHistory).toList());
    Range range = Range.of(visit, Range.WEEK);
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(
            board.history.ask(
                visit,
                List.of("timeline", names, key, id, range),
                progress ->
                    new Timelines(board.fleet, visit.rights(), key, id, range)
                        .search(names, progress)));
  }

  private Timeline search(List<String> queues, Progress progress) {
    Across<Happening> all = Board.askEach(queues, progress, "Searching the history of", this::read);
    List<Happening> latest =
        all.items().stream()
            .sorted(Comparator.comparing(Happening::at).reversed())
            .limit(MAX_EVENTS)
            .toList();
    return new Timeline(latest, found - latest.size(), coverage, all.problems());
  }

  private List<Happening> read(String queue, DoubleConsumer share) {
    Instant now = Instant.now();
    History.Timeline timeline =
        fleet.look(
            queue,
            client -> {
              History.Search search =
                  client
                      .admin()
                      .history()
                      // Another machine's clock may be ahead.
                      .between(now.minus(range.length()), now.plusSeconds(60))
                      .onProgress(share);
              return key.isEmpty() ? search.ofId(id) : search.ofKey(key);
            });
    coverage.put(queue, timeline.coverage());
    found += timeline.events().size() + timeline.omitted();
    List<History.Event> events = new ArrayList<>(timeline.events());
    Collections.reverse(events);
    return events.stream()
        .map(event -> Happening.of(queue, event, event.message().flatMap(this::payload)))
        .toList();
  }

  private Optional<Payload> payload(Message message) {
    if (roomForMessages <= 0) {
      return Optional.empty();
    }
    Optional<Payload> payload = Payload.of(message, rights);
    roomForMessages -= payload.map(Payload::characters).orElse(0L);
    return payload;
  }
}
