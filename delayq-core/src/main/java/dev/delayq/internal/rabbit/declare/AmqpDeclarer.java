package dev.delayq.internal.rabbit.declare;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.RouteNames;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.Declaration.Ownership;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Text;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Declares over AMQP. */
final class AmqpDeclarer implements Declarer {

  private final DeclaringChannels channels;
  private final FlushQueues flushQueues;
  private final CreationLock creationLock;
  private final RouteNames names;
  private final boolean mayDeclare;
  private final Set<Declaration> lookUpRefused = ConcurrentHashMap.newKeySet();

  /** The queues that this client set out to create, and has not yet flushed. */
  private final Set<String> unflushed = ConcurrentHashMap.newKeySet();

  AmqpDeclarer(
      DeclaringChannels channels,
      FlushQueues flushQueues,
      CreationLock creationLock,
      RouteNames names,
      boolean mayDeclare) {
    this.creationLock = creationLock;
    this.names = names;
    this.channels = channels;
    this.flushQueues = flushQueues;
    this.mayDeclare = mayDeclare;
  }

  @Override
  public boolean create(DeclarationGroup group) {
    return channels.use(
        rpc -> {
          resourcesOf(group).forEach(resource -> declare(rpc, resource));
          return group
              .all(Declaration.Queue.class)
              .anyMatch(queue -> unflushed.contains(queue.name()));
        });
  }

  @Override
  public void flush() {
    flushQueues.flush();
  }

  @Override
  public void bind(DeclarationGroup group, boolean alsoForOthers) {
    if (mayDeclare) {
      // Unbind first: a message that the old queue refused and the new took would be held for good.
      group.replacedBindings().forEach(binding -> channels.use(rpc -> unbind(rpc, binding)));
      group
          .all(Declaration.Binding.class)
          .filter(binding -> alsoForOthers || !group.isForOthers(binding))
          .forEach(binding -> channels.use(rpc -> bind(rpc, binding)));
    }
  }

  @Override
  public void flushed(DeclarationGroup group) {
    flushQueues.announceNewQueue();
    group.all(Declaration.Queue.class).forEach(queue -> unflushed.remove(queue.name()));
  }

  @Override
  public boolean exists(DeclarationGroup group) {
    return channels.use(
        rpc ->
            resourcesOf(group)
                .allMatch(each -> mayCreate(each) ? isOnBroker(rpc, each) : require(rpc, each)));
  }

  /** A provisioned client does not use the discard queue, which earlier definitions lack. */
  private Stream<Declaration.Resource> resourcesOf(DeclarationGroup group) {
    return group
        .all(Declaration.Resource.class)
        .filter(
            each ->
                mayDeclare
                    || !(names instanceof ResourceNames own && each.name().equals(own.discard())));
  }

  private void declare(RpcChannel rpc, Declaration.Resource resource) {
    String action = "declare " + resource.describe();
    if (!mayCreate(resource)) {
      require(rpc, resource);
      return;
    }
    try {
      if (resource instanceof Declaration.Exchange exchange) {
        rpc.call(
            action,
            channel ->
                channel.exchangeDeclare(
                    exchange.name(), exchange.type(), true, false, exchange.arguments()));
      } else if (resource instanceof Declaration.Queue queue) {
        boolean isStream = queue.role().isStream();
        boolean isNew =
            ((queue.ownership() == Ownership.OURS || isStream) && rpc.cannotLookUp(queue.name()))
                || !isOnBroker(rpc, queue);
        if (isNew && isStream && rpc.isAmazonMq()) {
          throw new DelayQueueException(
              Reason.REFUSED,
              "Keys, recurring jobs and history need the stream "
                  + Text.quote(queue.name())
                  + ", and Amazon MQ says that creating a stream loses data. Do without them on"
                  + " this broker; see docs/hosted-brokers.md",
              null);
        }
        if (isNew) {
          unflushed.add(queue.name());
        }
        creationLock.around(
            rpc,
            queue,
            () -> {
              if (isNew || queue.ownership() == Ownership.OURS) {
                rpc.call(
                    action,
                    channel ->
                        channel.queueDeclare(queue.name(), true, false, false, queue.arguments()));
              }
            });
      }
    } catch (DelayQueueException failure) {
      throw notFoundAsTransient(Remedies.explain(resource, failure));
    }
  }

  private static Object bind(RpcChannel rpc, Declaration.Binding binding) {
    Destination to = binding.destination();
    try {
      return rpc.call(
          "bind " + Text.quote(to.name()) + " to " + Text.quote(binding.source()),
          channel ->
              to.isExchange()
                  ? channel.exchangeBind(to.name(), binding.source(), "", binding.arguments())
                  : channel.queueBind(to.name(), binding.source(), "", binding.arguments()));
    } catch (DelayQueueException failure) {
      // The record of the layout is the one binding to itself. Messages do without it.
      if (failure.reason() == Reason.ACCESS_REFUSED
          && to.equals(Destination.exchange(binding.source()))) {
        return failure;
      }
      throw notFoundAsTransient(failure);
    }
  }

  /** The broker accepts this also if the binding or its queue does not exist. */
  private static Object unbind(RpcChannel rpc, Declaration.Binding binding) {
    String queue = binding.destination().name();
    return rpc.call(
        "unbind " + Text.quote(queue) + " from " + Text.quote(binding.source()),
        channel -> channel.queueUnbind(queue, binding.source(), "", binding.arguments()));
  }

  /** Returns true, or throws if the resource is missing. */
  private boolean require(RpcChannel rpc, Declaration.Resource resource) {
    try {
      if (!lookUpRefused.contains(resource) && !isOnBroker(rpc, resource)) {
        String remedy =
            mayDeclare
                ? "declare it first"
                : "this client declares nothing, so import its definitions(...) first";
        String other = Remedies.orOwnWaitQueues(resource);
        throw new DelayQueueException(
            Reason.NOT_FOUND,
            "The "
                + resource.describe()
                + " does not exist; "
                + remedy
                + (other.isEmpty() ? "" : "." + other),
            null);
      }
    } catch (DelayQueueException failure) {
      if (failure.reason() != Reason.ACCESS_REFUSED) {
        throw failure;
      }
      // On some releases a passive declare needs a permission that using the resource does not.
      lookUpRefused.add(resource);
    }
    return true;
  }

  private static boolean isOnBroker(RpcChannel rpc, Declaration.Resource resource) {
    String name = resource.name();
    RpcChannel.Request<Object> passiveDeclare =
        resource instanceof Declaration.Queue
            ? channel -> channel.queueDeclarePassive(name)
            : channel -> channel.exchangeDeclarePassive(name);
    return rpc.callIfExists("look up " + resource.describe(), passiveDeclare).isPresent();
  }

  private boolean mayCreate(Declaration.Resource resource) {
    return mayDeclare && resource.ownership() != Ownership.THEIRS;
  }

  /** What was declared a moment ago and is not found was deleted since, or its node is down. */
  private static DelayQueueException notFoundAsTransient(DelayQueueException failure) {
    return failure.reason() == Reason.NOT_FOUND
        ? new DelayQueueException(
            Reason.UNREACHABLE, String.valueOf(failure.getMessage()), failure.getCause())
        : failure;
  }
}
