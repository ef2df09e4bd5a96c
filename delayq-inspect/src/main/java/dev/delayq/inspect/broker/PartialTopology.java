package dev.delayq.inspect.broker;

import com.rabbitmq.client.AMQP;
import dev.delayq.DelayQueue;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.ResourceNames;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Finds what there is of a delay queue, of which core's client can tell only whether it is whole.
 */
public final class PartialTopology implements AutoCloseable {
  private final ExpectedTopology expected;
  private final PlainConnection connection;

  public PartialTopology(BrokerAddress address, DelayQueue.Builder builder) {
    expected = ExpectedTopology.of(builder);
    connection = new PlainConnection(address, expected.name());
  }

  /** A queue or exchange that the user has no permission for counts as absent. */
  public boolean anyPartExists() {
    return expected.anyPartExists(this::hasExchange, this::hasQueue);
  }

  /** True if a queue with the delay queue's name exists, but delayq did not declare it. */
  public boolean targetHasOtherArguments() {
    String target = expected.target();
    if (expected.roles().get(target) != Role.TARGET || !hasQueue(target)) {
      return false;
    }
    Map<String, Object> arguments = expected.queues().get(target);
    // AMQP shows no arguments, but declaring a queue that exists compares them.
    return connection.replyCode(
            channel -> channel.queueDeclare(target, true, false, false, arguments))
        == AMQP.PRECONDITION_FAILED;
  }

  public void deleteQueues(List<String> queues) {
    queues.forEach(
        name -> connection.require("delete \"" + name + "\"", on -> on.queueDelete(name)));
  }

  /** As in core's delete: with a tombstone and no entry exchange, no stray brings a queue back. */
  public void leave(List<String> clients) {
    ResourceNames names = new ResourceNames(expected.name());
    for (String client : clients) {
      String tombstone = new ClientNames(client).tombstone(names);
      connection.require(
          "declare \"" + tombstone + "\"", on -> on.exchangeDeclare(tombstone, "fanout", true));
    }
    if (!clients.isEmpty()) {
      connection.require(
          "delete \"" + names.entry() + "\"", on -> on.exchangeDelete(names.entry()));
    }
  }

  public boolean hasClient(String client) {
    return hasExchange(new ClientNames(client).entry());
  }

  /** Returns how many messages they held. */
  public long purge(Collection<String> queues) {
    AtomicLong purged = new AtomicLong();
    for (String queue : queues) {
      connection.require(
          "purge \"" + queue + "\"",
          on -> purged.addAndGet(on.queuePurge(queue).getMessageCount()));
    }
    return purged.get();
  }

  /** Leaves out a target or single wait queue that the user named, whatever it is called. */
  public List<String> withoutNamedQueues(List<String> queues) {
    return queues.stream().filter(queue -> !expected.roles().containsKey(queue)).toList();
  }

  /** Without one, no key has been used and no recurring job has run. */
  public boolean hasKeyStream() {
    return hasQueue(new ResourceNames(expected.name()).keys());
  }

  /** Tells whether the broker's counts of it may be counts of packs. */
  public boolean packs() {
    return hasQueue(new ResourceNames(expected.name()).packs());
  }

  @Override
  public void close() {
    connection.close();
  }

  private boolean hasExchange(String name) {
    return connection.replyCode(channel -> channel.exchangeDeclarePassive(name))
        == AMQP.REPLY_SUCCESS;
  }

  private boolean hasQueue(String name) {
    return connection.replyCode(channel -> channel.queueDeclarePassive(name)) == AMQP.REPLY_SUCCESS;
  }
}
