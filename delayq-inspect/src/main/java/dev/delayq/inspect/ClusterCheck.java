package dev.delayq.inspect;

import dev.delayq.DelayQueueException.Reason;
import dev.delayq.inspect.broker.BrokerAddress;
import dev.delayq.inspect.support.Failure;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Throws for the name of any cluster but the broker's. It connects only until they have agreed. */
final class ClusterCheck implements Consumer<String> {
  private final BrokerAddress broker;
  private volatile @Nullable String agreed;

  ClusterCheck(BrokerAddress broker) {
    this.broker = broker;
  }

  @Override
  public void accept(String cluster) {
    if (!cluster.equals(agreed) && !cluster.equals(broker.clusterName("console"))) {
      throw Failure.of(
          Reason.REFUSED, "The management API belongs to another cluster, \"" + cluster + "\".");
    }
    agreed = cluster;
  }
}
