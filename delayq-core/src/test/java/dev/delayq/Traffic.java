package dev.delayq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.TrafficListener;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Notes what a client asks of the broker. */
final class Traffic implements TrafficListener {
  private final Collection<Method> sent = new ConcurrentLinkedQueue<>();
  private final AtomicInteger channelErrors = new AtomicInteger();
  private final AtomicInteger deletesAnswered = new AtomicInteger();

  DelayQueue.Builder builder(Fixture test, ConnectionFactory factory) {
    factory.setTrafficListener(this);
    return DelayQueue.builder().name(test.name).listener(test.events).connectionFactory(factory);
  }

  <T extends Method> List<T> sent(Class<T> kind) {
    return sent.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  long lookUpsOf(String queue) {
    return sent(AMQP.Queue.Declare.class).stream()
        .filter(declare -> declare.getPassive() && declare.getQueue().equals(queue))
        .count();
  }

  /** The broker logs each. */
  long channelErrors() {
    return channelErrors.get();
  }

  List<String> flushQueues() {
    return sent(AMQP.Queue.Declare.class).stream()
        .map(AMQP.Queue.Declare::getQueue)
        .filter(queue -> queue.contains(".flush.") && !isWatchOrLock(queue))
        .toList();
  }

  List<String> deletedQueues() {
    return sent(AMQP.Queue.Delete.class).stream()
        .map(AMQP.Queue.Delete::getQueue)
        .filter(queue -> !isWatchOrLock(queue))
        .toList();
  }

  /** Counts the flush queues from their declare until the broker has answered their delete. */
  int undeletedFlushQueues() {
    // Each is deleted twice: first in case its name was left over.
    return flushQueues().size() * 2
        + sent(AMQP.Queue.Delete.class).size()
        - deletedQueues().size()
        - deletesAnswered.get();
  }

  @Override
  public void write(Command command) {
    sent.add(command.getMethod());
  }

  @Override
  public void read(Command command) {
    if (command.getMethod() instanceof AMQP.Queue.DeleteOk) {
      deletesAnswered.incrementAndGet();
    } else if (command.getMethod() instanceof AMQP.Channel.Close) {
      channelErrors.incrementAndGet();
    }
  }

  /** The watch queue and the creation locks are named like flush queues. */
  private static boolean isWatchOrLock(String queue) {
    return queue.matches(".*\\.flush\\.(0{30}80|0{24}[89a-f].{7})");
  }
}
