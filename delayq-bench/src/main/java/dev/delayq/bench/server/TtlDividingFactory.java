package dev.delayq.bench.server;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.bench.measure.DelayPlan;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Makes connections that divide every {@code x-message-ttl} and {@code Expiration} by the plan's
 * divisor. A 30 min delay then passes in 100 ms, through the same number of wait queues.
 */
final class TtlDividingFactory extends ConnectionFactory {
  private static final String TTL = "x-message-ttl";

  private final DelayPlan plan;

  TtlDividingFactory(DelayPlan plan) {
    this.plan = plan;
  }

  @Override
  public Connection newConnection(List<Address> addresses, String name)
      throws IOException, TimeoutException {
    Connection real = super.newConnection(addresses, name);
    return plan.divisor() == 1 ? real : wrap(Connection.class, real);
  }

  private <T> T wrap(Class<T> type, T real) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("equals")
                    ? proxy == arguments[0]
                    : call(real, method, arguments)));
  }

  private @Nullable Object call(Object real, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("basicPublish")) {
      int properties = arguments.length - 2;
      arguments[properties] = divide((AMQP.BasicProperties) arguments[properties]);
    } else if (method.getName().equals("queueDeclare")
        && method.getParameterCount() == 5
        && arguments[4] instanceof Map<?, ?> given) {
      arguments[4] = divide(given);
    }
    try {
      Object result = method.invoke(real, arguments);
      if (result instanceof Optional<?> opened) {
        return opened.map(channel -> wrap(Channel.class, (Channel) channel));
      }
      return result instanceof Channel channel ? wrap(Channel.class, channel) : result;
    } catch (InvocationTargetException thrown) {
      throw requireNonNull(thrown.getCause());
    }
  }

  private AMQP.BasicProperties divide(AMQP.BasicProperties properties) {
    String expiration = properties.getExpiration();
    return expiration == null
        ? properties
        : properties
            .builder()
            .expiration(Long.toString(plan.divide(Long.parseLong(expiration))))
            .build();
  }

  private Map<Object, Object> divide(Map<?, ?> arguments) {
    Map<Object, Object> divided = new HashMap<>(arguments);
    divided.computeIfPresent(TTL, (name, ttl) -> plan.divide(((Number) ttl).longValue()));
    return divided;
  }
}
