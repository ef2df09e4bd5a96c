package dev.delayq.cli.option;

import dev.delayq.DelayQueue;
import dev.delayq.cli.terminal.CliException;
import dev.delayq.inspect.broker.RecordedLayout;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Repeats the application's builder options. */
public final class LayoutOptions {
  @Option(
      names = "--target-queue",
      paramLabel = "QUEUE",
      converter = NameConverter.class,
      description = "The application's targetQueue.")
  public @Nullable String targetQueue;

  @Option(
      names = "--target-exchange",
      paramLabel = "EXCHANGE",
      converter = NameConverter.class,
      description = "The application's targetExchange.")
  public @Nullable String targetExchange;

  @Option(
      names = "--single-wait-queue",
      paramLabel = "QUEUE",
      converter = NameConverter.class,
      description = "The application's singleWaitQueue.")
  public @Nullable String singleWaitQueue;

  @Option(
      names = "--client",
      paramLabel = "CLIENT",
      converter = NameConverter.class,
      description = "The name of the application's DelayClient, whose wait queues it shares.")
  public @Nullable String client;

  @Option(
      names = "--native-delay",
      description = "The application's nativeDelay, which needs RabbitMQ 4.4 or later.")
  public boolean nativeDelay;

  @Option(
      names = "--precision",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "The application's precision: 10ms, 100ms (default), 1s or 1m.")
  @Nullable Duration precision;

  @Option(
      names = "--queue-ttl",
      paramLabel = "DELAY",
      parameterConsumer = DelayOption.class,
      description = "The application's queueTtl.")
  public @Nullable Duration queueTtl;

  /** Tells whether a flag names a queue or an exchange in which messages wait or arrive. */
  public boolean isGiven() {
    return targetQueue != null
        || targetExchange != null
        || singleWaitQueue != null
        || client != null;
  }

  public DelayQueue.Builder builder(String name) {
    if (nativeDelay && singleWaitQueue != null) {
      throw CliException.usage(
          "--native-delay cannot be combined with --single-wait-queue; give the one that the"
              + " application uses");
    }
    DelayQueue.Builder builder = plainBuilder(name);
    Optional.ofNullable(client).ifPresent(builder::sharedWaitQueues);
    return nativeDelay ? builder.nativeDelay() : builder;
  }

  /** Leaves out the native delay, which few brokers have, and the client, which consumes strays. */
  public DelayQueue.Builder plainBuilder(String name) {
    DelayQueue.Builder builder = named().builder(name);
    Optional.ofNullable(precision).ifPresent(builder::precision);
    Optional.ofNullable(queueTtl).ifPresent(builder::queueTtl);

    return builder;
  }

  public RecordedLayout named() {
    return new RecordedLayout(targetQueue, targetExchange, singleWaitQueue);
  }
}
