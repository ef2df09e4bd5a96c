package dev.delayq.spring.internal.plugin;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Recoverable;
import java.util.Optional;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;

/** Puts an interceptor around amqp-client's objects, which have no hook that can divert a call. */
final class Proxies {
  private Proxies() {}

  static Object of(Object target, MethodInterceptor interceptor) {
    ProxyFactory proxy = new ProxyFactory(target);
    // Spring AMQP knows a connection or a channel that recovers by its class.
    proxy.setProxyTargetClass(target instanceof ConnectionFactory || target instanceof Recoverable);
    proxy.addAdvice(interceptor);
    return proxy.getProxy();
  }

  /** A clone of the result is plain again, which keeps delayq's own connections out. */
  static Object ofChannels(ConnectionFactory factory, Function<Channel, MethodInterceptor> advice) {
    return of(
        factory,
        call -> {
          Object result = call.proceed();
          return result instanceof Connection ? of(result, each -> advise(each, advice)) : result;
        });
  }

  private static @Nullable Object advise(
      MethodInvocation onConnection, Function<Channel, MethodInterceptor> advice) throws Throwable {
    Object result = onConnection.proceed();
    if (result instanceof Optional<?> maybe && maybe.orElse(null) instanceof Channel opened) {
      return Optional.of(of(opened, advice.apply(opened)));
    }
    return result instanceof Channel created ? of(created, advice.apply(created)) : result;
  }
}
