package dev.delayq.internal.client;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.packing.StalledPacker;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.schedule.ClientSettings;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.schedule.Scheduler;
import dev.delayq.internal.support.InFlightLimiter;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Stores messages on a broker as packs of a hundred, and of what is left. */
public final class WholePacks {
  private WholePacks() {}

  public static List<Scheduled> schedule(
      ConnectionFactory factory, String name, List<Message> messages, Duration delay) {
    return schedule(factory, name, messages, any -> delay);
  }

  /** Those with one largest step share packs. */
  public static List<Scheduled> schedule(
      ConnectionFactory factory,
      String name,
      List<Message> messages,
      Function<Message, Duration> delayOf) {
    DelayQueueBuilder builder = new DelayQueueBuilder();
    builder.name(name).connectionFactory(factory);
    ClientSettings settings = builder.options().settings(builder.names(), List.of());
    Host.Access access =
        RabbitHost.openAlone(
            new QueueDescription(
                builder.options(),
                Topologies.of(name).settings(),
                null,
                Duration.ofSeconds(10),
                Clock.systemUTC(),
                true),
            new HashSet<>());
    Transport transport = access.transport();
    Client client = new Client(settings, transport, new InFlightLimiter.Room());
    Topology topology = access.topology();
    QueueContext context = new QueueContext(client, topology, Layout.of(topology));
    StalledPacker packer = new StalledPacker(context);
    Scheduler scheduler = new Scheduler(context, packer);
    DelayHeaders blank = DelayHeaders.blank(settings.names());
    try {
      List<Supplier<Scheduled>> calls =
          messages.stream()
              .map(message -> scheduler.prepare(message, Timing.after(delayOf.apply(message))))
              .map(
                  request ->
                      scheduler.call(
                          request, deadline -> scheduler.publish(request, blank, deadline)))
              .map(client::begin)
              .toList();
      packer.release();
      return calls.stream().map(Supplier::get).toList();
    } finally {
      client.close(Duration.ZERO);
    }
  }
}
