package dev.delayq.spring.internal.payload;

import static tools.jackson.databind.DeserializationFeature.ACCEPT_FLOAT_AS_INT;
import static tools.jackson.databind.DeserializationFeature.FAIL_ON_INVALID_SUBTYPE;
import static tools.jackson.databind.DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES;
import static tools.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS;
import static tools.jackson.databind.DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES;
import static tools.jackson.databind.cfg.DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE;
import static tools.jackson.databind.cfg.DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE;
import static tools.jackson.databind.cfg.DateTimeFeature.WRITE_DATES_WITH_ZONE_ID;
import static tools.jackson.databind.cfg.EnumFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL;

import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.introspect.ClassIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Boot 4's JSON. */
final class Jackson3 extends Json {
  private final JsonMapper mapper;

  private Jackson3(JsonMapper applications) {
    mapper =
        applications
            .rebuild()
            .enable(
                FAIL_ON_UNKNOWN_PROPERTIES,
                FAIL_ON_NULL_FOR_PRIMITIVES,
                FAIL_ON_INVALID_SUBTYPE,
                FAIL_ON_TRAILING_TOKENS)
            .disable(ACCEPT_FLOAT_AS_INT)
            .enable(WRITE_DATES_WITH_ZONE_ID)
            .disable(
                ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                WRITE_DATES_WITH_CONTEXT_TIME_ZONE,
                READ_UNKNOWN_ENUM_VALUES_AS_NULL)
            .addHandler(new SkipWhatLosesNothing())
            .addModule(new SimpleModule("delayq").setDeserializerModifier(new ForPrimitives()))
            .build();
  }

  static boolean isConfigured(BeanFactory beans) {
    return beans.getBeanProvider(JsonMapper.class).getIfUnique() != null;
  }

  static Json of(BeanFactory beans) {
    return new Jackson3(beans.getBeanProvider(JsonMapper.class).getIfUnique(JsonMapper::shared));
  }

  static Json using(Object mapper) {
    return new Jackson3((JsonMapper) mapper);
  }

  @Override
  byte[] write(Object value, Type type) {
    return mapper.writerFor(mapper.constructType(type)).writeValueAsBytes(value);
  }

  @Override
  @Nullable Object read(String json, Type type, boolean zeroIfMissing) throws IOException {
    ObjectReader reader = mapper.readerFor(mapper.constructType(type));
    try {
      return (zeroIfMissing ? reader.without(FAIL_ON_NULL_FOR_PRIMITIVES) : reader).readValue(json);
    } catch (JacksonException bad) {
      throw unfit(
          bad.getPath().stream()
              .map(at -> Objects.toString(at.getPropertyName(), "" + at.getIndex())),
          String.valueOf(bad.getOriginalMessage()),
          bad);
    }
  }

  @Override
  Object tree(String json) {
    return mapper.readTree(json);
  }

  private Set<String> writtenFields(Class<?> beanClass) {
    JavaType type = mapper.constructType(beanClass);
    ClassIntrospector classes = mapper.serializationConfig().classIntrospectorInstance();
    return classes
        .introspectForSerialization(type, classes.introspectClassAnnotations(type))
        .findProperties()
        .stream()
        .map(BeanPropertyDefinition::getName)
        .collect(Collectors.toSet());
  }

  private final class SkipWhatLosesNothing extends DeserializationProblemHandler {
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser parser,
        ValueDeserializer<?> deserializer,
        Object bean,
        String field) {
      boolean skip =
          parser.hasToken(JsonToken.VALUE_NULL)
              || isComputed(bean, field, Jackson3.this::writtenFields);
      if (skip) {
        parser.skipChildren();
      }
      return skip;
    }
  }

  @SuppressWarnings("serial") // The mapper is never serialized.
  private static final class ForPrimitives extends ValueDeserializerModifier {
    @Override
    public ValueDeserializer<?> modifyDeserializer(
        DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> usual) {
      return bean.getType().isPrimitive() ? new MissingIsNull(usual) : usual;
    }
  }

  /** Newer versions of Jackson 3 fail only for a null, and read a missing primitive as zero. */
  private static final class MissingIsNull extends DelegatingDeserializer {
    MissingIsNull(ValueDeserializer<?> usual) {
      super(usual);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
      return new MissingIsNull(usual);
    }

    @Override
    public Object getAbsentValue(DeserializationContext context) {
      return getNullValue(context);
    }
  }
}
