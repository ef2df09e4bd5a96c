package dev.delayq.internal.history.stream;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.HistoryStream;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.rabbit.AmqpErrors;
import dev.delayq.internal.rabbit.Connections;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.rabbit.declare.KeptTopology;
import dev.delayq.internal.rabbit.declare.TopologyManager;
import dev.delayq.internal.rabbit.publish.Publisher;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Text;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes through a share of the client's publisher for histories, and reads on a connection for
 * each search. Its troubles are not those of the delay queue's routes, so it has a {@link
 * KeptTopology} of its own.
 */
public final class AmqpHistoryStream implements HistoryStream {
  private static final Logger LOG = LoggerFactory.getLogger(AmqpHistoryStream.class);
  private static final BasicProperties PROPERTIES =
      new BasicProperties.Builder().contentType("application/vnd.delayq.history").build();

  private final Connections connections;
  private final TopologyManager manager;
  private final Publisher.Share publisher;
  private final Declaration.Queue stream;
  private final PublishRoute route;
  private final KeptTopology kept;
  private final Duration publishTimeout;
  private final AtomicBoolean mustCompareRetention;

  public AmqpHistoryStream(
      Connections connections,
      TopologyManager manager,
      Publisher publisher,
      Topology topology,
      Duration publishTimeout) {
    DelaySettings settings = topology.settings();
    this.connections = connections;
    this.manager = manager;
    this.publisher = publisher.newShare();
    this.stream = topology.historyStream();
    this.route = topology.toHistory(this);
    this.kept = manager.keep(this, settings.names(), settings.mayDeclare());
    this.publishTimeout = publishTimeout;
    this.mustCompareRetention = new AtomicBoolean(settings.mayDeclare());
  }

  @Override
  public CompletableFuture<?> append(byte[] batch) {
    return publisher
        .publish(
            new OutboundMessage(new UserMessage(PROPERTIES, batch, ""), null, route, null, null),
            Deadline.after(publishTimeout))
        .exceptionally(AmqpHistoryStream::refuseOnlyTooLarge)
        .thenRun(
            () -> {
              if (mustCompareRetention.getAndSet(false)) {
                manager.check(this::compareRetention);
              }
            });
  }

  @Override
  public void schedule(Duration pause, Runnable step) {
    connections.threads().schedule(pause, step);
  }

  @Override
  public Reader reader() {
    return new AmqpHistoryReader(connections.openUnwatched(stream.name()), stream.name());
  }

  /** Keeps repairs from bringing back a stream that is about to be deleted. */
  public void forget() {
    kept.delete(() -> {});
  }

  public void close() {
    publisher.close();
    manager.release(this);
  }

  private static Long refuseOnlyTooLarge(Throwable thrown) {
    DelayQueueException failure = Failures.unwrap(thrown);
    throw failure.reason() != DelayQueueException.Reason.REFUSED || AmqpErrors.isTooLarge(failure)
        ? failure
        : new DelayQueueException(
            DelayQueueException.Reason.NOT_SENT,
            String.valueOf(failure.getMessage()),
            failure.getCause());
  }

  /** AMQP can neither read a stream's arguments nor change them, only be refused for others. */
  private void compareRetention() {
    RpcChannel rpc = new RpcChannel(connections.consuming());
    try {
      var unused =
          rpc.callIfExists(
              "look up stream " + Text.quote(stream.name()),
              channel -> {
                channel.queueDeclarePassive(stream.name());
                return channel.queueDeclare(stream.name(), true, false, false, stream.arguments());
              });
    } catch (DelayQueueException failure) {
      if (failure.reason() == DelayQueueException.Reason.CONFLICT) {
        LOG.warn(
            "{} was created with another retention, which history(...) cannot change. A policy with"
                + " max-age can. {}",
            stream.name(),
            failure.getMessage());
      }
    } finally {
      rpc.giveBack();
    }
  }
}
