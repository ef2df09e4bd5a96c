package dev.delayq.internal.rabbit.admin;

import dev.delayq.DelayQueueException;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.rabbit.declare.KeptTopology;
import dev.delayq.internal.support.Text;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Counts, purges, deletes and browses queues on RabbitMQ. */
public final class RabbitAdmin implements Administration {
  private final RecoveringConnection connection;
  private final KeptTopology topology;
  private final RouteNames names;
  private final Runnable beforeDelete;

  /** Null for a client that may declare nothing. */
  private final @Nullable MissingQueues missingQueues;

  public RabbitAdmin(
      RecoveringConnection connection,
      KeptTopology topology,
      RouteNames names,
      boolean mayDeclare,
      Runnable beforeDelete) {
    this.connection = connection;
    this.topology = topology;
    this.names = names;
    this.beforeDelete = beforeDelete;
    this.missingQueues = mayDeclare ? new MissingQueues(connection, names.watchQueue()) : null;
  }

  @Override
  public Map<String, Depth> depths(List<String> queues) {
    Set<String> missing =
        missingQueues == null || queues.size() == 1 ? new HashSet<>() : missingQueues.known();
    Map<String, Depth> depths = new LinkedHashMap<>();
    try (RpcChannel rpc = new RpcChannel(connection)) {
      for (String queue : queues) {
        if (!missing.contains(queue) || !names.isInnerQueue(queue)) {
          rpc.callIfExists(
                  "look up queue " + Text.quote(queue), on -> on.queueDeclarePassive(queue))
              .map(
                  ok ->
                      new Depth(
                          Integer.toUnsignedLong(ok.getMessageCount()), ok.getConsumerCount()))
              .ifPresentOrElse(depth -> depths.put(queue, depth), () -> missing.add(queue));
        }
      }
    }
    return depths;
  }

  @Override
  public boolean isKnownToLack(String queue) {
    return ifItCanBeTold(queue, () -> depths(List.of(queue)).isEmpty()).orElse(false);
  }

  @Override
  public Optional<Depth> depthIfKnown(String queue) {
    return ifItCanBeTold(queue, () -> Administration.super.depthIfKnown(queue))
        .flatMap(depth -> depth);
  }

  private <T> Optional<T> ifItCanBeTold(String queue, Supplier<T> question) {
    try (RpcChannel rpc = new RpcChannel(connection)) {
      return rpc.cannotLookUp(queue) ? Optional.empty() : Optional.of(question.get());
    } catch (DelayQueueException failure) {
      if (failure.reason() == DelayQueueException.Reason.ACCESS_REFUSED) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  @Override
  public long purge(List<String> queues) {
    long purged = 0;
    try (RpcChannel rpc = new RpcChannel(connection)) {
      for (String queue : queues) {
        purged +=
            rpc.callIfExists("purge queue " + Text.quote(queue), on -> on.queuePurge(queue))
                .map(ok -> Integer.toUnsignedLong(ok.getMessageCount()))
                .orElse(0L);
      }
    }
    return purged;
  }

  @Override
  public void delete(List<String> queues, List<String> exchanges) {
    beforeDelete.run();
    topology.delete(
        () -> {
          try (RpcChannel rpc = new RpcChannel(connection)) {
            for (String queue : queues) {
              rpc.call("delete queue " + Text.quote(queue), on -> on.queueDelete(queue));
            }
            for (String name : exchanges) {
              rpc.call("delete exchange " + Text.quote(name), on -> on.exchangeDelete(name));
            }
          }
        });
  }

  @Override
  public boolean hasExchange(String name) {
    try (RpcChannel rpc = new RpcChannel(connection)) {
      return rpc.callIfExists(
              "look up exchange " + Text.quote(name), on -> on.exchangeDeclarePassive(name))
          .isPresent();
    }
  }

  @Override
  public void declareExchange(String name) {
    try (RpcChannel rpc = new RpcChannel(connection)) {
      rpc.call(
          "declare exchange " + Text.quote(name), on -> on.exchangeDeclare(name, "fanout", true));
    }
  }

  public void close() {
    Optional.ofNullable(missingQueues).ifPresent(MissingQueues::close);
  }

  @Override
  public Browser browse(String queue) {
    return new QueueBrowser(connection, queue);
  }
}
