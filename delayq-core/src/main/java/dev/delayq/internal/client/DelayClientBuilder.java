package dev.delayq.internal.client;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueueListener;
import dev.delayq.internal.broker.Transport;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.keys.KeyLog;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the options of a client. */
public final class DelayClientBuilder extends AbstractClientBuilder<DelayClient.Builder>
    implements DelayClient.Builder {
  private @Nullable ClientNames client;
  private @Nullable Duration provisionedUpTo;

  /** Starts from the defaults. */
  public DelayClientBuilder() {}

  @Override
  DelayClient.Builder self() {
    return this;
  }

  @Override
  public DelayClient.Builder name(String name) {
    client = new ClientNames(name);
    return this;
  }

  @Override
  public DelayClient.Builder provisionedUpTo(Duration longestDelay) {
    provisionedUpTo = Checks.positiveDelay("provisionedUpTo", longestDelay);
    return this;
  }

  @Override
  public DelayClient build() {
    ClientOptions options = options();
    Host host = new RabbitHost(client().client(), options);
    return new DefaultDelayClient(client(), options, provisionedUpTo, host, options.listeners());
  }

  /** Builds a client of another broker, with one more listener. The builder is left as it was. */
  public DelayClient buildOver(
      Function<DelaySettings, Transport> transport,
      Function<DelaySettings, KeyLog> keys,
      DelayQueueListener listener) {
    ClientOptions options = options();
    return new DefaultDelayClient(
        client(),
        options,
        provisionedUpTo,
        Host.over(transport, keys),
        Stream.concat(Stream.of(listener), options.listeners().stream()).toList());
  }

  private ClientNames client() {
    if (client == null) {
      throw new IllegalStateException("the client has no name; call name(...) on the builder");
    }
    return client;
  }
}
