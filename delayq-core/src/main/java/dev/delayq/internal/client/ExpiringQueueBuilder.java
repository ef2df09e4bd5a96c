package dev.delayq.internal.client;

import dev.delayq.ExpiringQueue;
import dev.delayq.internal.expiring.DefaultExpiringQueue;
import dev.delayq.internal.expiring.ExpiringTopology;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.schedule.Client;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.InFlightLimiter;
import dev.delayq.internal.support.Text;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the options of an expiring queue. */
public final class ExpiringQueueBuilder extends AbstractClientBuilder<ExpiringQueue.Builder>
    implements ExpiringQueue.Builder {
  private @Nullable Duration queueTtl;
  private @Nullable Integer maxLength;
  private @Nullable Destination deadLetters;
  private @Nullable String deadLetterKey;

  /** Starts from the defaults. */
  public ExpiringQueueBuilder() {}

  @Override
  ExpiringQueue.Builder self() {
    return this;
  }

  @Override
  public ExpiringQueue.Builder queueTtl(Duration ttl) {
    queueTtl = Checks.positiveDelay("queueTtl", ttl);
    return this;
  }

  @Override
  public ExpiringQueue.Builder maxLength(int messages) {
    maxLength = Checks.between("maxLength", messages, 1, Integer.MAX_VALUE);
    return this;
  }

  @Override
  public ExpiringQueue.Builder deadLetterTo(String queue) {
    return deadLetter(
        Destination.queue(ResourceNames.checkTargetQueue("deadLetterTo", queue)), queue);
  }

  @Override
  public ExpiringQueue.Builder deadLetterToExchange(String exchange) {
    return deadLetter(
        Destination.exchange(Checks.printable("the dead-letter exchange", exchange)), null);
  }

  @Override
  public ExpiringQueue.Builder deadLetterToExchange(String exchange, String routingKey) {
    Destination destination =
        Destination.exchange(Checks.printable("the dead-letter exchange", exchange));
    return deadLetter(destination, Checks.shortString("routing key", routingKey));
  }

  @Override
  public ExpiringQueue build() {
    ResourceNames names = names();
    ClientOptions options = options();
    if (Destination.queue(names.name()).equals(deadLetters)
        || Destination.exchange(names.expiringEntry()).equals(deadLetters)) {
      throw new IllegalStateException(
          "queue "
              + Text.quote(names.name())
              + " would dead-letter to itself; choose another target");
    }
    ExpiringTopology topology =
        new ExpiringTopology(names, queueTtl, maxLength, deadLetters, deadLetterKey);
    RabbitClient rabbit = RabbitClient.start(names.name(), options, Clock.systemUTC(), null);
    RabbitTransport transport =
        new RabbitTransport(rabbit, options, topology, names, true, null, rabbit::close);
    Client client =
        new Client(options.settings(names, List.of()), transport, new InFlightLimiter.Room());
    client.declareOrClose(topology.essentials());
    return new DefaultExpiringQueue(client, topology, queueTtl);
  }

  private ExpiringQueue.Builder deadLetter(Destination destination, @Nullable String routingKey) {
    if (deadLetters != null && !deadLetters.equals(destination)) {
      throw new IllegalStateException(
          "dead messages already go to "
              + Text.quote(deadLetters.name())
              + "; give only one target");
    }
    deadLetters = destination;
    deadLetterKey = routingKey;
    return this;
  }
}
