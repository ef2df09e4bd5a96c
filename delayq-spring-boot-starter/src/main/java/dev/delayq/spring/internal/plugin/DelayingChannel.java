package dev.delayq.spring.internal.plugin;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.delayq.DelayQueue;
import dev.delayq.spring.internal.queue.DelayQueues;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Has one channel act as if the broker had the plugin. Every sender, admin and listener ends at a
 * channel, also those that a library makes for itself.
 */
final class DelayingChannel implements MethodInterceptor {
  private static final String PLUGIN_TYPE = "x-delayed-message";
  private static final String ROUTING_TYPE = "x-delayed-type";

  private final Channel channel;
  private final PluginExchanges exchanges;
  private final Supplier<DelayQueues> queues;
  private final AsBeforeDelayq asBefore;
  private final HeldSends held = new HeldSends();
  private volatile boolean isTransacted;

  DelayingChannel(Channel channel, PluginExchanges exchanges, Supplier<DelayQueues> queues) {
    this.channel = channel;
    this.exchanges = exchanges;
    this.queues = queues;
    this.asBefore = new AsBeforeDelayq(exchanges);
  }

  /** Returns what the arguments of any {@code basicPublish} ask for. */
  static @Nullable DelayedSend delayedSend(Object[] arguments) {
    for (int i = 2; i < arguments.length; i++) {
      if (arguments[i] instanceof BasicProperties properties) {
        return DelayedSend.of((String) arguments[1], properties, arguments[i + 1]).orElse(null);
      }
    }
    return null;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    Object[] arguments = call.getArguments();
    switch (call.getMethod().getName().replace("NoWait", "")) {
      case "basicPublish" -> {
        return publish(call);
      }
      case "basicGet" -> {
        return call.proceed() instanceof GetResponse got ? asBefore.restore(got) : null;
      }
      case "basicConsume" -> Arrays.setAll(arguments, i -> asBefore.ifConsumer(arguments[i]));
      case "exchangeDeclare", "exchangeDeclarePassive" -> declareWithoutPlugin(arguments);
      case "exchangeBind", "exchangeUnbind" -> rename(arguments, 0, 1);
      case "queueBind", "queueUnbind" -> rename(arguments, 1);
      case "txSelect" -> isTransacted = true;
      case "txCommit" -> scheduleHeld();
      case "txRollback" -> held.dropAll();
      default -> {}
    }
    return call.proceed();
  }

  private @Nullable Object publish(MethodInvocation call) throws Throwable {
    Object[] arguments = call.getArguments();
    PluginExchanges.Delayed exchange = exchanges.named((String) arguments[0]).orElse(null);
    DelayedSend send = exchange == null ? null : delayedSend(arguments);
    if (send == null) {
      rename(arguments, 0);
      return call.proceed();
    }
    DelayQueue queue = queues.get().get(requireNonNull(exchange).queue());
    if (isTransacted) {
      held.add(send, queue);
    } else {
      send.scheduleOn(queue);
    }
    if (channel.getNextPublishSeqNo() > 0) {
      // The sender awaits a confirm here. The broker gives one for a message that it drops.
      channel.basicPublish("", "", null, null);
    }
    return null;
  }

  private void scheduleHeld() throws IOException {
    try {
      if (channel.isOpen()) {
        held.scheduleAll();
      }
    } catch (RuntimeException failure) {
      // As the broker fails a commit. The input comes again, whatever the caller does next.
      channel.abort();
      throw failure;
    } finally {
      held.dropAll();
    }
  }

  private void declareWithoutPlugin(Object[] arguments) {
    if (exchanges.named((String) arguments[0]).isPresent()
        && arguments[arguments.length - 1] instanceof Map<?, ?> table) {
      Map<?, ?> plain = new HashMap<>(table);
      Object routing = plain.remove(ROUTING_TYPE);
      arguments[arguments.length - 1] = plain;
      if (PLUGIN_TYPE.equals(arguments[1])) {
        arguments[1] = String.valueOf(routing);
      }
    }
    rename(arguments, 0);
  }

  private void rename(Object[] arguments, int... places) {
    for (int place : places) {
      exchanges.named((String) arguments[place]).ifPresent(each -> arguments[place] = each.name());
    }
  }
}
