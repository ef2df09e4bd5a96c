package dev.delayq.spring.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.delayq.Message;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.amqp.rabbit.support.MessagePropertiesConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.amqp.support.converter.SmartMessageConverter;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.ParameterizedTypeReference;

/** Payloads by the application's own {@link MessageConverter}. */
final class ConverterFormat implements Format {
  private static final MessagePropertiesConverter PROPERTIES =
      new DefaultMessagePropertiesConverter();

  /** By these, Spring's converters let the sender choose a class. */
  private static final Set<String> TYPE_HEADERS =
      Set.of("__TypeId__", "__ContentTypeId__", "__KeyTypeId__");

  private final MessageConverter converter;
  private final @Nullable Json json;

  ConverterFormat(MessageConverter converter) {
    this.converter = converter;
    this.json = jsonOf(converter);
  }

  @Override
  public Message write(Object payload, Type type) {
    var converted = converter.toMessage(payload, new MessageProperties());
    return Message.from(
        PROPERTIES.fromMessageProperties(converted.getMessageProperties(), UTF_8.name()),
        converted.getBody());
  }

  @Override
  public @Nullable Object read(Body body, Type type) throws IOException {
    MessageProperties properties =
        PROPERTIES.toMessageProperties(body.properties(), null, UTF_8.name());
    String contentType = body.properties().getContentType();
    boolean isUntyped =
        contentType == null || contentType.equals(MessageProperties.DEFAULT_CONTENT_TYPE);
    if (json != null && (body.saysJson() || isUntyped)) {
      return json.read(body.text().get(), type);
    }
    properties.getHeaders().keySet().removeAll(TYPE_HEADERS);
    properties.setInferredArgumentType(type);
    var message = new org.springframework.amqp.core.Message(body.bytes().get(), properties);
    return converter instanceof SmartMessageConverter smart
        ? smart.fromMessage(message, ParameterizedTypeReference.forType(type))
        : converter.fromMessage(message);
  }

  /**
   * Spring's two JSON converters would read a renamed field as 0 or null, so their mapper is asked
   * directly. They show it only to subclasses, and a subclass may read in any way.
   */
  private static @Nullable Json jsonOf(MessageConverter converter) {
    String name = converter.getClass().getName();
    String prefix = MessageConverter.class.getPackageName() + ".";
    boolean isJackson2 = name.equals(prefix + "Jackson2JsonMessageConverter");
    if (!isJackson2 && !name.equals(prefix + "JacksonJsonMessageConverter")) {
      return null;
    }
    DirectFieldAccessor fields = new DirectFieldAccessor(converter);
    if (!fields.isReadableProperty("objectMapper")
        || (fields.isReadableProperty("useProjectionForInterfaces")
            && Boolean.TRUE.equals(fields.getPropertyValue("useProjectionForInterfaces")))) {
      return null;
    }
    Object mapper = requireNonNull(fields.getPropertyValue("objectMapper"));
    return isJackson2 ? Jackson2.using(mapper) : Jackson3.using(mapper);
  }
}
