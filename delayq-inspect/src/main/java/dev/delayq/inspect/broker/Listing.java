package dev.delayq.inspect.broker;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The delay queues of a virtual host with their counts, and the clients that they share. */
public record Listing(String virtualHost, List<Row> rows, List<SharedCounts> clients) {
  /**
   * One delay queue.
   *
   * @param waiting unknown, whatever the counts say, if a wait queue may have been missed
   */
  public record Row(
      String name, Records records, @Nullable Long waiting, QueueCounts counts, PauseState pauses) {

    /** Its queues and consumers are then unknown. */
    public boolean deliversToExchange() {
      return records.layouts().size() == 1 && records.layouts().get(0).targetExchange() != null;
    }
  }

  /** Counts by the statistics. */
  public static Listing of(Census census) {
    return of(census, census::depth);
  }

  /** Asks for the depth of only those queues that are listed and not down. */
  public static Listing of(Census census, Function<String, Depth> depthOf) {
    Inventory inventory = census.inventory();
    Function<String, Depth> depth = Depth.ifListed(inventory.queues(), depthOf);
    Set<String> withPacks = inventory.clientsWithPacks();
    List<SharedCounts> clients =
        inventory.clients().stream()
            .map(
                client ->
                    SharedCounts.of(client, withPacks.contains(client), depth, statistics(census)))
            .toList();
    return new Listing(
        census.virtualHost(),
        inventory.names().stream()
            .map(name -> row(name, census, depth, clients, withPacks))
            .toList(),
        clients);
  }

  public Listing onlyOf(String client) {
    return new Listing(
        virtualHost,
        rows.stream().filter(row -> row.records().clients().contains(client)).toList(),
        clients.stream().filter(shared -> shared.client().equals(client)).toList());
  }

  private static Row row(
      String name,
      Census census,
      Function<String, Depth> depth,
      List<SharedCounts> clients,
      Set<String> clientsWithPacks) {
    Inventory inventory = census.inventory();
    Records records = inventory.records(name);
    List<RecordedLayout> layouts =
        records.layouts().isEmpty() && inventory.hasOwnTarget(name)
            ? List.of(RecordedLayout.DEFAULT)
            : records.layouts();
    String target = null;
    String single = null;
    if (layouts.size() == 1 && layouts.get(0).targetExchange() == null) {
      target = requireNonNullElse(layouts.get(0).targetQueue(), name);
      single = layouts.get(0).singleWaitQueue();
    }
    QueueCounts counts =
        QueueCounts.of(name, target, single, inventory.queues(), depth)
            .with(
                clients.stream().filter(each -> records.clients().contains(each.client())).toList())
            .with(
                HeldCount.of(
                    name, single, records.clients(), clientsWithPacks, census.statistics()));
    if (census.hasNativeDelay()) {
      boolean ownsTarget = layouts.stream().anyMatch(RecordedLayout::ownsTarget);
      counts = counts.with(DelayedCount.of(name, ownsTarget, statistics(census)));
    }
    boolean allFound =
        single != null
            || (inventory.hasRoutes(name)
                && layouts.stream().allMatch(layout -> layout.singleWaitQueue() == null));
    PauseState pauses = PauseState.of(name, inventory.queues().keySet(), depth);
    return new Row(name, records, allFound ? counts.waiting() : null, counts, pauses);
  }

  private static Function<String, Optional<JsonNode>> statistics(Census census) {
    return queue -> Optional.ofNullable(census.statistics().get(queue));
  }
}
