package dev.delayq.internal.simulation;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.simulation.FirstQueue.Condition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The broker's declares, and its end of the publishing connection. */
public final class Broker {
  static final ResourceNames NAMES = new ResourceNames("orders");

  public final Queues queues;
  public final ConsumingConnection consuming;

  /** Those that the client has published to, or set out to, in that order. */
  final List<FirstQueue> firstQueues = new ArrayList<>();

  long alarmUntil;

  /** Calls that began up to this time may fail by an outage or an alarm. */
  long faultyUntil = -1;

  /** When stalled channels last left the client with at most one other, or -1. */
  long shortOfChannelsAt = -1;

  private final Timeline time;
  private final Map<String, FirstQueue> byName = new HashMap<>();
  private final Map<List<DeclarationGroup>, Set<FirstQueue>> byNeeds = new HashMap<>();
  private final Set<List<DeclarationGroup>> declared = new HashSet<>();
  private final List<PublishingChannel> channels = new ArrayList<>();

  /** Counts up with each cut, so that the client can tell one connection from the next. */
  private int connection = 1;

  private long downUntil;

  Broker(Timeline time, Settings settings) {
    this.time = time;
    this.queues = new Queues(time);
    this.consuming = new ConsumingConnection(time, settings, queues);
    queue(NAMES.parked());
  }

  /** Returns zero while the client is disconnected. */
  public int connection() {
    return time.now() < downUntil ? 0 : connection;
  }

  public boolean hasAlarm() {
    return time.now() < alarmUntil;
  }

  public void cutConnection(long millis) {
    connection++;
    downUntil = Math.max(downUntil, time.now() + millis);
    List.copyOf(channels).forEach(channel -> channel.close(0));
  }

  public PublishingChannel openChannel(PublishingChannel.Listener listener) {
    channels.removeIf(channel -> !channel.isOpen());
    PublishingChannel channel = new PublishingChannel(time, this, listener);
    channels.add(channel);
    Rule.AT_MOST_SIXTEEN_CHANNELS_PUBLISH.check(channels.size() <= 16, channels.size());
    return channel;
  }

  public boolean isDeclared(List<DeclarationGroup> needs) {
    return declared.contains(needs);
  }

  /** Answers with the failure, or null. */
  public void declare(
      List<DeclarationGroup> needs, boolean again, Consumer<DelayQueueException> answer) {
    Set<FirstQueue> entered = byNeeds.get(needs);
    if (declared.contains(needs) && !again) {
      answer.accept(null);
    } else if (entered.stream().anyMatch(queue -> queue.condition == Condition.NO_LEADER)) {
      for (FirstQueue queue : entered) {
        queue.hangingDeclares++;
        queue.faultyUntil = Math.max(queue.faultyUntil, time.now() + 12_000);
        time.after(10_000, () -> queue.hangingDeclares--);
      }
      time.after(
          10_000,
          () -> answer.accept(new DelayQueueException(Reason.UNREACHABLE, "no answer", null)));
    } else {
      time.after(
          time.between(5, 150),
          () -> {
            declared.add(needs);
            queues.declare(needs);
            entered.forEach(queue -> queue.bound = true);
            answer.accept(null);
          });
    }
  }

  /** Every route must pass through here before it is declared. */
  public FirstQueue queueOf(PublishRoute route) {
    FirstQueue queue = queue(route.firstQueue());
    byNeeds.computeIfAbsent(route.needs(), first -> new LinkedHashSet<>()).add(queue);
    return queue;
  }

  FirstQueue queue(String name) {
    return byName.computeIfAbsent(
        name,
        first -> {
          firstQueues.add(new FirstQueue(name));
          return firstQueues.get(firstQueues.size() - 1);
        });
  }

  void tick() {
    channels.forEach(PublishingChannel::work);
    if (channels.size() >= 15
        && channels.stream().filter(PublishingChannel::owesConfirms).count() >= 15) {
      shortOfChannelsAt = time.now();
    }
    consuming.tick();
  }
}
