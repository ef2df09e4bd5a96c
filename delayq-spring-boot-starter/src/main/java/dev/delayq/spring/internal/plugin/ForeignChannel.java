package dev.delayq.spring.internal.plugin;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Guards a channel that may lead to another broker or virtual host than delayq's. Serving it could
 * misroute a message, and leaving it alone could deliver one at once or to an exchange that is
 * gone.
 *
 * @param factory how its connection factory is named in the error
 */
record ForeignChannel(PluginExchanges exchanges, String factory) implements MethodInterceptor {
  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    Object[] arguments = call.getArguments();
    if (call.getMethod().getName().equals("basicPublish")) {
      PluginExchanges.Delayed exchange = exchanges.named((String) arguments[0]).orElse(null);
      if (exchange != null
          && (!exchange.name().equals(arguments[0])
              || DelayingChannel.delayedSend(arguments) != null)) {
        throw new IllegalStateException(
            ("delayq.queues.%s serves the exchange %s, but cannot serve this send: the connection"
                    + " factory %s has other addresses or another virtual host than the primary"
                    + " one, which delayq uses")
                .formatted(exchange.queue(), arguments[0], factory));
      }
    }
    return call.proceed();
  }
}
