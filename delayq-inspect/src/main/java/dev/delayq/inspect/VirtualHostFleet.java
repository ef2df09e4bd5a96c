package dev.delayq.inspect;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.LiveCounter;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.broker.Permissions;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.support.DelayText;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every delay queue of a virtual host, each with the layout that the broker has a record of. */
final class VirtualHostFleet implements Fleet {
  private static final Duration AGE_OF_COUNTS = Duration.ofSeconds(1);
  private static final Duration AGE_OF_LAYOUTS = Duration.ofSeconds(10);
  private static final Duration TIME_TO_ACT = Duration.ofSeconds(30);

  /** Each has connections of its own. */
  private static final int ACTIONS_AT_ONCE = 8;

  private record Survey(Census census, Set<String> names) {}

  private final String uri;
  private final OptionalApi api;
  private final LiveCounter counter;
  private final LookingClients looking;
  private final Changes changes = new Changes();
  private final Semaphore actions = new Semaphore(ACTIONS_AT_ONCE);
  private final Set<DelayQueue> acting = ConcurrentHashMap.newKeySet();
  private final Recent<Survey> survey = new Recent<>(this::survey);
  private final Recent<List<Summary>> summaries = new Recent<>(this::summarize);

  VirtualHostFleet(String uri, BrokerAddress address, OptionalApi api) {
    this.uri = uri;
    this.api = api;
    this.counter = new LiveCounter(address);
    this.looking = new LookingClients(uri);
  }

  @Override
  public List<Summary> queues() {
    return summaries.get(AGE_OF_COUNTS);
  }

  @Override
  public DoctorReport doctor(String name) {
    return find(name, AGE_OF_LAYOUTS).examine(api.require(same -> same), this);
  }

  @Override
  public <T extends @Nullable Object> T look(String name, Function<DelayQueue, T> question) {
    return looking.lend(find(name, AGE_OF_LAYOUTS), question);
  }

  /**
   * The client lives no longer than the action. One that may declare would bring back a delay queue
   * that is deleted later, and it consumes its client's strays.
   */
  @Override
  public <T extends @Nullable Object> T act(String name, Function<DelayQueue, T> action) {
    KnownQueue queue = find(name, Duration.ZERO);
    if (queue.hadOtherTarget()) {
      throw Failure.of(
          Reason.CONFLICT,
          "Nothing was done, because %s has had more than one target, and a message could go to the wrong one. Use the command line, or unbind the layout's old record from %1$s.in."
              .formatted(name));
    }
    DelayQueue.Builder builder = queue.sharingBuilder().uri(uri).publishTimeout(TIME_TO_ACT);
    if (!actions.tryAcquire()) {
      throw Failure.of(
          Reason.NOT_SENT,
          "Nothing was done, because " + ACTIONS_AT_ONCE + " other actions are under way");
    }
    try {
      return Permissions.callAsPermitted(
          queue.mayDeclare() ? builder : builder.provisionedUpTo(DelayText.MAX_DELAY),
          client -> closingWithFleet(client, action));
    } finally {
      actions.release();
      changes.add(name);
      survey.forget();
      summaries.forget();
    }
  }

  @Override
  public void close() {
    acting.forEach(client -> client.close(Duration.ZERO));
    looking.close();
    counter.close();
  }

  private <T extends @Nullable Object> T closingWithFleet(
      DelayQueue client, Function<DelayQueue, T> action) {
    acting.add(client);
    try {
      return action.apply(client);
    } finally {
      acting.remove(client);
    }
  }

  private KnownQueue find(String name, Duration maxAge) {
    Survey found = survey.get(maxAge);
    if (!found.names().contains(name)) {
      found = survey.get(AGE_OF_COUNTS);
    }
    if (!found.names().contains(name)) {
      throw KnownQueue.notFound(name);
    }
    return KnownQueue.of(name, found.census().inventory());
  }

  private Survey survey() {
    Map.Entry<String, Census> answer =
        api.require(from -> Map.entry(from.clusterName(), Census.read(from)));
    counter.requireCluster(answer.getKey());
    Set<String> names = answer.getValue().inventory().names();
    looking.retain(names);
    return new Survey(answer.getValue(), names);
  }

  private List<Summary> summarize() {
    Census census = survey.get(AGE_OF_COUNTS).census();
    Summaries of = new Summaries(census);
    return counter.count(census).rows().stream()
        .map(
            row ->
                of.of(
                    row,
                    census.inventory().history(row.name()).isPresent(),
                    changes.include(row.name())))
        .toList();
  }
}
