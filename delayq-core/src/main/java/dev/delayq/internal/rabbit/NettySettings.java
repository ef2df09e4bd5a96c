package dev.delayq.internal.rabbit;

import com.rabbitmq.client.ConnectionFactory;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * Refuses Netty with no event loop group. amqp-client then makes a group for each connection, and
 * leaks its threads and descriptors whenever connecting fails.
 */
final class NettySettings {
  private NettySettings() {}

  static void check(ConnectionFactory factory) {
    Object netty = read(ConnectionFactory.class, "nettyConf", factory);
    if (netty != null
        && Boolean.TRUE.equals(read(ConnectionFactory.class, "netty", factory))
        && read(netty.getClass(), "eventLoopGroup", netty) == null) {
      throw new IllegalStateException(
          "the connectionFactory uses Netty with no event loop group, which leaks threads whenever"
              + " the broker is down; call netty().eventLoopGroup(...) on it, or useBlockingIo()");
    }
  }

  /** amqp-client has no getters for these, and its older releases have no Netty. */
  private static @Nullable Object read(Class<?> type, String name, Object from) {
    try {
      Field field = type.getDeclaredField(name);
      return field.trySetAccessible() ? field.get(from) : null;
    } catch (ReflectiveOperationException absent) {
      return null;
    }
  }
}
