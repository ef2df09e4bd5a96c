package dev.delayq.inspect;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.broker.OptionalApi;
import dev.delayq.inspect.doctor.DoctorReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Some delay queues, to look at and to act on. Thread-safe.
 *
 * <p>A method throws a {@link DelayQueueException} whose message can be shown as it is: {@code
 * NOT_FOUND} for a name that is not in the fleet, and {@code UNREACHABLE} for a broker that is
 * down, or silent for 10 seconds. A management API that answers has a minute to list the queues,
 * and an action on a virtual host has 5 minutes, since it may have to load all the keys.
 */
public interface Fleet extends AutoCloseable {
  /**
   * Has every delay queue of a virtual host, and so needs the management API. It connects when it
   * is first used.
   *
   * @param managementUri null for the broker's host and login, on the API's standard port
   * @throws IllegalArgumentException if a URI is malformed
   */
  static Fleet ofVirtualHost(String uri, @Nullable String managementUri) {
    BrokerAddress address = new BrokerAddress(uri);
    return new VirtualHostFleet(uri, address, OptionalApi.of(address, managementUri));
  }

  /**
   * Has an application's own queues, and never closes them. Each key of the map must be its queue's
   * {@linkplain DelayQueue.Builder#name name}. Another process's pause can take 30 seconds to show.
   */
  static Fleet ofApplication(Supplier<? extends Map<String, DelayQueue>> queues) {
    return new ApplicationFleet(queues, OptionalApi.unavailable(Summaries.NEEDS_API));
  }

  /**
   * Like {@link #ofApplication(Supplier)}, with the management API for the waiting counts and the
   * doctor. A queue that is in another cluster or virtual host is shown as without it.
   *
   * @param broker gives the virtual host, and the host and the login if the URI has none. No
   *     connection is made with it.
   * @throws IllegalArgumentException if the URI is malformed
   */
  static Fleet ofApplication(
      Supplier<? extends Map<String, DelayQueue>> queues,
      ConnectionFactory broker,
      String managementUri) {
    return new ApplicationFleet(queues, OptionalApi.of(broker, managementUri));
  }

  /**
   * A number of messages, packs or consumers.
   *
   * @param value null if unknown
   * @param whyUnknown a phrase such as "needs the management API", or empty if it is known
   * @param packs whether it is a count of {@linkplain DelayQueue.Builder#packing packs}, each of
   *     one or more messages. Never for zero or an unknown value.
   */
  record Count(@Nullable Long value, String whyUnknown, boolean packs) {

    public Count {
      packs = packs && value != null && value > 0;
    }

    /** A count that is not of packs. */
    public Count(@Nullable Long value, String whyUnknown) {
      this(value, whyUnknown, false);
    }

    /** Keeps the reason only if the value is null. */
    public static Count of(@Nullable Long value, String whyUnknown) {
      return new Count(value, value == null ? whyUnknown : "");
    }

    /** Returns the same number, marked as one of packs or not. */
    public Count withPacks(boolean packs) {
      return new Count(value, whyUnknown, packs);
    }
  }

  /**
   * One wait queue. A message with a longer delay passes through several.
   *
   * @param stay how long a message stays in it, or null if its arguments do not say
   */
  record WaitQueue(String name, @Nullable Duration stay, Count messages) {}

  /** The wait queues of a client, which hold the messages of all its delay queues together. */
  record Shared(String client, Count waiting, List<WaitQueue> waitQueues) {}

  /**
   * What is paused.
   *
   * @param queue whether all its consumers and jobs are, or null if that is unknown
   * @param jobs the recurring jobs that are known to be paused by themselves
   * @param whyUnknown empty unless more may be paused
   */
  record Pauses(@Nullable Boolean queue, List<String> jobs, String whyUnknown) {}

  /**
   * Whether the parked messages can be read without harm. Each look counts as a delivery, so under
   * a delivery limit it brings them closer to being dropped.
   *
   * @param safe null if unknown
   * @param why a phrase that names the policy or what is missing, or empty if it is safe
   */
  record Browsing(@Nullable Boolean safe, String why) {}

  /**
   * One delay queue, as it was up to about 10 seconds ago.
   *
   * @param held those that have left a wait queue and that the next queue has not yet taken
   * @param waitQueues its own, the shortest first; empty without the management API
   * @param shared those of each client with which some of its messages may wait
   * @param hasKeys whether a key has ever been used, or null if that is unknown
   * @param hasHistory whether its clients in this fleet can search a history
   */
  record Summary(
      String name,
      Count waiting,
      Count ready,
      Count parked,
      Count consumers,
      Count held,
      Pauses pauses,
      List<WaitQueue> waitQueues,
      List<Shared> shared,
      @Nullable Boolean hasKeys,
      boolean hasHistory,
      Browsing browsing) {

    Summary withPaused(boolean paused) {
      Pauses read = new Pauses(paused, pauses.jobs(), pauses.whyUnknown());
      return new Summary(
          name,
          waiting,
          ready,
          parked,
          consumers,
          held,
          read,
          waitQueues,
          shared,
          hasKeys,
          hasHistory,
          browsing);
    }
  }

  /**
   * Lists the delay queues by name. It costs five HTTP calls however many there are, and calls
   * within a second of each other share one answer, unless there was an {@link #act} in between.
   */
  List<Summary> queues();

  /** Returns one of the {@link #queues}. */
  default Optional<Summary> queue(String name) {
    return queues().stream().filter(each -> each.name().equals(name)).findAny();
  }

  /**
   * Examines a delay queue, which takes an HTTP call for each of its queues, and up to a minute if
   * something seems stuck. Each call waits up to 45 seconds for its answer, and the whole has no
   * limit of its own. What needs an absent management API is reported as unchecked.
   */
  DoctorReport doctor(String name);

  /**
   * Lends a client for questions that change nothing: {@code find}, {@code pending}, {@code peek},
   * a search of the history. Do not keep it, close it or call its {@code stats()}.
   */
  <T extends @Nullable Object> T look(String name, Function<DelayQueue, T> question);

  /**
   * Lends a client that may also declare what an action needs. Do not keep it or close it. If the
   * broker refuses a declaration, the action is called once more, with a client that makes none.
   */
  <T extends @Nullable Object> T act(String name, Function<DelayQueue, T> action);

  /** Closes what it has opened. */
  @Override
  void close();
}
