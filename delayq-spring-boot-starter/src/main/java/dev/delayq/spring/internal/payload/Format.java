package dev.delayq.spring.internal.payload;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Delivery;
import dev.delayq.Message;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A way to put a payload in a message. */
interface Format {
  Message write(Object payload, Type type) throws IOException;

  @Nullable Object read(Body body, Type type) throws IOException;

  /** What is read, of a message that was delivered or has just been written. */
  record Body(BasicProperties properties, Supplier<byte[]> bytes, Supplier<String> text) {
    static Body of(Delivery delivery) {
      return new Body(delivery.properties(), delivery::body, delivery::text);
    }

    static Body of(Message message) {
      return new Body(message.properties(), message::body, message::text);
    }

    boolean saysJson() {
      return String.valueOf(properties.getContentType()).contains("json");
    }
  }
}
