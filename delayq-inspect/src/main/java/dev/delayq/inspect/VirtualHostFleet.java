package dev.delayq.inspect;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.LiveCounter;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.support.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every delay queue of a virtual host, each with the layout that the broker has a record of. */
final class VirtualHostFleet implements Fleet {
  private static final Duration AGE_OF_COUNTS = Duration.ofSeconds(1);
  private static final Duration AGE_OF_LAYOUTS = Duration.ofSeconds(10);

  private record Survey(Census census, Set<String> names) {}

  private final OptionalApi api;
  private final LiveCounter counter;
  private final LookingClients looking;
  private final Changes changes = new Changes();
  private final ActingClients acting;
  private final Recent<Survey> survey = new Recent<>(this::survey);
  private final Recent<List<Summary>> summaries = new Recent<>(this::summarize);

  VirtualHostFleet(String uri, BrokerAddress address, OptionalApi api) {
    this.api = api;
    this.counter = new LiveCounter(address);
    this.looking = new LookingClients(uri);
    this.acting = new ActingClients(uri);
  }

  @Override
  public List<Summary> queues() {
    return summaries.get(AGE_OF_COUNTS);
  }

  @Override
  public DoctorReport doctor(String name) {
    return find(name, AGE_OF_LAYOUTS).examine(api.withoutLimit(), this);
  }

  @Override
  public <T extends @Nullable Object> T look(String name, Function<DelayQueue, T> question) {
    return looking.lend(find(name, AGE_OF_LAYOUTS), question);
  }

  @Override
  public <T extends @Nullable Object> T act(String name, Function<DelayQueue, T> action) {
    KnownQueue queue = find(name, Duration.ZERO);
    if (queue.hadOtherTarget()) {
      throw Failure.of(
          Reason.CONFLICT,
          "Nothing was done, because %s has had more than one target, and a message could go to the wrong one. Use the command line, or unbind the layout's old record from %1$s.in."
              .formatted(name));
    }
    try {
      return acting.lend(queue, action);
    } finally {
      changes.add(name);
      survey.forget();
      summaries.forget();
    }
  }

  @Override
  public void close() {
    acting.close();
    looking.close();
    counter.close();
  }

  private KnownQueue find(String name, Duration maxAge) {
    Survey found = survey.get(maxAge);
    if (!found.names().contains(name)) {
      found = survey.get(AGE_OF_COUNTS);
    }
    if (!found.names().contains(name)) {
      throw KnownQueue.notFound(name);
    }
    return KnownQueue.of(name, found.census());
  }

  private Survey survey() {
    counter.requireCluster(api.require(ManagementApi::clusterName));
    Census census = api.require(Census::read, Census.TIME_TO_READ);
    Set<String> names = census.inventory().names();
    looking.retain(names);
    acting.retain(names);
    return new Survey(census, names);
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
