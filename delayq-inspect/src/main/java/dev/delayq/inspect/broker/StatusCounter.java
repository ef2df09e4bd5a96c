package dev.delayq.inspect.broker;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.DelayQueueException;
import dev.delayq.Stats;
import dev.delayq.inspect.broker.QueueCounts.Depth;
import dev.delayq.internal.format.ResourceNames;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts a delay queue's messages. AMQP cannot list queues, and the broker logs an error for each
 * look-up of a missing one. The management API lists them, but its counts are seconds old. So the
 * API says which queues exist, and AMQP counts those.
 */
public final class StatusCounter implements AutoCloseable {
  /**
   * One round of counting.
   *
   * @param unacked null if unknown
   * @param remark what the management API could not do and why, or empty
   */
  public record Result(QueueCounts counts, @Nullable Long unacked, String remark) {}

  private record Listed(String cluster, Map<String, JsonNode> queues, UnackedCount unacked) {}

  private final BrokerAddress address;
  private final OptionalApi api;
  private final String name;
  private final @Nullable String target;
  private final RecordedLayout layout;
  private final List<String> clients;
  private final Set<String> clientsWithPacks;
  private final boolean nativeDelay;
  private @Nullable PlainConnection connection;

  /** Each is read once in a round, as both list the whole virtual host. */
  private @Nullable Listed listed;

  private @Nullable Map<String, JsonNode> statistics;

  /** Assumed until the broker has told its version. */
  private boolean brokerHasNativeDelay = true;

  /**
   * With {@code nativeDelay}, it expects natively delayed messages whatever the broker's version.
   */
  public StatusCounter(
      BrokerAddress address,
      OptionalApi api,
      String name,
      RecordedLayout layout,
      List<String> clients,
      Set<String> clientsWithPacks,
      boolean nativeDelay) {
    this.address = address;
    this.api = api;
    this.name = name;
    this.target =
        layout.targetExchange() == null ? requireNonNullElse(layout.targetQueue(), name) : null;
    this.layout = layout;
    this.clients = clients;
    this.clientsWithPacks = clientsWithPacks;
    this.nativeDelay = nativeDelay;
  }

  /** Falls back on core's count, which looks up every wait queue that there could be. */
  public Result count(Supplier<Stats> fallback) {
    listed = null;
    statistics = null;
    Result result = countOverAmqp(fallback);
    return new Result(
        result.counts().with(delayed()).with(shared(result.counts().packs())).with(held()),
        result.unacked(),
        result.remark());
  }

  public HeldCount held() {
    try {
      return statistics()
          .map(all -> HeldCount.of(name, layout.singleWaitQueue(), clients, clientsWithPacks, all))
          .orElse(HeldCount.WITHOUT_API);
    } catch (DelayQueueException unreachable) {
      return HeldCount.WITHOUT_API;
    }
  }

  /** Counts the markers over AMQP, so a pause shows at once. */
  public PauseState pauses() {
    try {
      return queues()
          .map(all -> PauseState.of(name, all.keySet(), Depth.ifListed(all, this::depth)))
          .orElseGet(() -> PauseState.unlisted(name, this::depthIfAny));
    } catch (DelayQueueException failure) {
      close();
      return new PauseState(null, null);
    }
  }

  /**
   * Not by core's count, because a client that shares wait queues consumes the strays.
   *
   * @param packs whether this delay queue does, which is all that is known without the API
   */
  public List<SharedCounts> shared(boolean packs) {
    if (clients.isEmpty()) {
      return List.of();
    }
    try {
      Function<String, Depth> depthOf =
          queues().map(all -> Depth.ifListed(all, this::depth)).orElse(this::depthIfAny);
      return clients.stream()
          .map(
              client ->
                  SharedCounts.of(
                      client,
                      packs || clientsWithPacks.contains(client),
                      depthOf,
                      queue -> statistics().map(all -> all.get(queue))))
          .toList();
    } catch (DelayQueueException failure) {
      close();
      return clients.stream()
          .map(
              client ->
                  SharedCounts.of(
                      client,
                      packs || clientsWithPacks.contains(client),
                      any -> Depth.UNKNOWN,
                      any -> Optional.empty()))
          .toList();
    }
  }

  /** Any client may use the native delay on a broker that has it, and leaves no other mark. */
  public DelayedCount delayed() {
    String cluster;
    try {
      brokerHasNativeDelay = BrokerVersion.hasNativeDelay(connection().version());
      cluster = connection().clusterName();
    } catch (DelayQueueException unreachable) {
      return nativeDelay || brokerHasNativeDelay
          ? DelayedCount.unknown(String.valueOf(unreachable.getMessage()))
          : DelayedCount.NOT_APPLICABLE;
    }
    if (!nativeDelay && !brokerHasNativeDelay) {
      return DelayedCount.NOT_APPLICABLE;
    }
    return api.ask(
            from ->
                from.clusterName().equals(cluster)
                    ? DelayedCount.read(from, name, layout.ownsTarget())
                    : DelayedCount.unknown(
                        "The one that answered belongs to another cluster; see --management-uri."))
        .orElseGet(() -> DelayedCount.unknown(api.whyNot()));
  }

  private Result countOverAmqp(Supplier<Stats> fallback) {
    Listed listing = listed().orElse(null);
    if (listing == null) {
      return without(fallback, api.whyNot());
    }
    try {
      if (!listing.cluster().equals(connection().clusterName())) {
        // Its list could lack wait queues that hold messages here.
        return without(fallback, "It belongs to another cluster, \"" + listing.cluster() + "\".");
      }
      QueueCounts counts =
          QueueCounts.of(name, target, layout.singleWaitQueue(), listing.queues(), this::depth);
      String why = listing.unacked().whyUnknown();
      return new Result(
          counts,
          listing.unacked().messages(),
          why.isEmpty() ? "" : "The unacked messages were not counted. " + why);
    } catch (DelayQueueException failure) {
      // Core's count then succeeds, or fails with the right reason and exit code.
      close();
      return new Result(QueueCounts.of(fallback.get()), listing.unacked().messages(), "");
    }
  }

  @Override
  public void close() {
    if (connection != null) {
      connection.close();
      connection = null;
    }
  }

  private Optional<Listed> listed() {
    if (listed == null) {
      listed = api.ask(this::list).orElse(null);
    }
    return Optional.ofNullable(listed);
  }

  /** Empty if the API does not answer, or does so for another broker. */
  private Optional<Map<String, JsonNode>> queues() {
    String cluster = connection().clusterName();
    return listed().filter(all -> all.cluster().equals(cluster)).map(Listed::queues);
  }

  private Optional<Map<String, JsonNode>> statistics() {
    if (statistics == null && queues().isPresent()) {
      statistics = api.ask(ManagementApi::queueStatistics).orElse(null);
    }
    return Optional.ofNullable(statistics);
  }

  private Listed list(ManagementApi from) {
    Map<String, JsonNode> queues = from.queues();
    if (target == null) {
      return new Listed(from.clusterName(), queues, UnackedCount.NOT_ASKED);
    }
    List<String> partitions =
        new ResourceNames(name).partitions(target).stream().filter(queues::containsKey).toList();
    return new Listed(from.clusterName(), queues, UnackedCount.read(from, target, partitions));
  }

  private static Result without(Supplier<Stats> fallback, String why) {
    return new Result(
        QueueCounts.of(fallback.get()), null, "Counted without the management API. " + why);
  }

  /** It was just listed, so if it is not found, its node may be down. */
  private Depth depth(String queue) {
    return connection().depth(queue, Depth.UNKNOWN);
  }

  private Depth depthIfAny(String queue) {
    return connection().depth(queue, Depth.ABSENT);
  }

  private PlainConnection connection() {
    if (connection == null) {
      connection = new PlainConnection(address, name);
    }
    return connection;
  }
}
