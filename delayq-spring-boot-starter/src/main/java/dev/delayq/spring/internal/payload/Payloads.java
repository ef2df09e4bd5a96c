package dev.delayq.spring.internal.payload;

import dev.delayq.Delivery;
import dev.delayq.Message;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.support.converter.MessageConversionException;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.NestedExceptionUtils;

/** Turns payloads into messages and back. No header ever chooses the class that is read. */
public final class Payloads {
  private final Format format;

  private Payloads(Format format) {
    this.format = format;
  }

  /** Uses the application's converter, or else JSON by the application's mapper. */
  public static Payloads of(BeanFactory beans) {
    MessageConverter converter = beans.getBeanProvider(MessageConverter.class).getIfUnique();
    return new Payloads(
        converter != null ? new ConverterFormat(converter) : new JsonFormat(Json.of(beans)));
  }

  /** Reads the message back, because only now can the sender do something about a loss. */
  public Message write(Object payload) {
    Type type = ValueTypes.of(payload);
    String failure = "cannot be written";
    try {
      Message message = format.write(payload, type);
      failure = "would not arrive as it was sent";
      Comparison.checkSame(payload, format.read(Format.Body.of(message), type));
      return message;
    } catch (IOException | RuntimeException cause) {
      throw new IllegalArgumentException(
          "the payload, a %s, %s: %s. Send an id, or a record with what the listener needs"
              .formatted(type.getTypeName(), failure, reason(cause)),
          cause);
    }
  }

  /** Throws, or returns something else, if the body is not of this type. */
  public @Nullable Object read(Delivery delivery, Type type) {
    try {
      return format.read(Format.Body.of(delivery), type);
    } catch (IOException | RuntimeException cause) {
      throw new IllegalArgumentException(reason(cause), cause);
    }
  }

  /** A converter's own exception says only that it failed. */
  private static String reason(Exception failure) {
    String outer = String.valueOf(failure.getMessage());
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return failure instanceof MessageConversionException && !root.equals(failure)
        ? outer + ": " + root.getMessage()
        : outer;
  }
}
