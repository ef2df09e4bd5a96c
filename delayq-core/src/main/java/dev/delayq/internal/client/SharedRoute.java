package dev.delayq.internal.client;

import dev.delayq.Health;
import dev.delayq.internal.broker.Administration;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.layout.WaitQueues;
import dev.delayq.internal.strays.Strays;
import dev.delayq.internal.support.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The wait queues that the queues of a client share, and the consumer of their strays. */
final class SharedRoute {
  private static final Duration TIME_TO_SEND_ON = Duration.ofMillis(250);

  final WaitQueues waitQueues;
  private final RabbitClient client;
  private final boolean mayDeclare;
  private final RabbitTransport transport;
  private final Strays strays;
  private boolean hasStarted;

  SharedRoute(RabbitClient client, ClientOptions options, ClientNames names, boolean mayDeclare) {
    this.client = client;
    this.mayDeclare = mayDeclare;
    this.waitQueues = WaitQueues.shared(names);
    this.transport =
        new RabbitTransport(
            client, options.unheard(), waitQueues, names, mayDeclare, null, () -> {});
    this.strays =
        new Strays(names, waitQueues, mayDeclare, transport, options.timeouts(), this::repair);
  }

  /** Throws as a consumer's start does, and can then be called again. */
  synchronized void start() {
    if (!hasStarted) {
      var unused = transport.subscribe(strays.plan(), strays);
      hasStarted = true;
    }
  }

  Administration administration() {
    return transport.administration();
  }

  /** Leaves out the strays of other delay queues than this one. With null, it leaves out none. */
  List<Health.Problem> problems(@Nullable RouteNames owner) {
    return Stream.concat(transport.problems().stream(), strays.problems(owner).stream()).toList();
  }

  void close() {
    transport.closeConsumers(Deadline.after(TIME_TO_SEND_ON));
    transport.close(Deadline.after(Duration.ZERO));
  }

  private void repair(Topology topology, List<DeclarationGroup> groups) {
    var unused = client.manager.keep(topology.own(), topology.settings().names(), mayDeclare);
    try {
      client.manager.declareNow(groups, true);
    } finally {
      client.manager.release(topology.own());
    }
  }
}
