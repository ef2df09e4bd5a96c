package dev.delayq.spring.internal.plugin;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.batch.MessageBatch;

/** Keeps delayed messages out of batches, which have only their first message's headers. */
record DelayedAlone(PluginExchanges exchanges) implements MethodInterceptor {
  @Override
  public @Nullable Object invoke(MethodInvocation onStrategy) throws Throwable {
    Object[] arguments = onStrategy.getArguments();
    if (onStrategy.getMethod().getName().equals("addToBatch")
        && exchanges.named((String) arguments[0]).isPresent()
        && arguments[2] instanceof Message message
        && DelayedSend.hasHeader(message.getMessageProperties().getHeaders())) {
      return new MessageBatch((String) arguments[0], (String) arguments[1], message);
    }
    return onStrategy.proceed();
  }
}
