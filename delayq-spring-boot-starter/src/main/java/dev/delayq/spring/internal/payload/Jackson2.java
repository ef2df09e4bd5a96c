package dev.delayq.spring.internal.payload;

import static com.fasterxml.jackson.databind.DeserializationFeature.ACCEPT_FLOAT_AS_INT;
import static com.fasterxml.jackson.databind.DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE;
import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_INVALID_SUBTYPE;
import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES;
import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS;
import static com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES;
import static com.fasterxml.jackson.databind.DeserializationFeature.READ_UNKNOWN_ENUM_VALUES_AS_NULL;
import static com.fasterxml.jackson.databind.SerializationFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE;
import static com.fasterxml.jackson.databind.SerializationFeature.WRITE_DATES_WITH_ZONE_ID;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** Boot 3's JSON. */
final class Jackson2 extends Json {
  private final ObjectMapper mapper;
  private final ObjectWriter writer;
  private final ObjectReader reader;

  private Jackson2(ObjectMapper mapper) {
    this.mapper = mapper;
    writer =
        mapper.writer().with(WRITE_DATES_WITH_ZONE_ID).without(WRITE_DATES_WITH_CONTEXT_TIME_ZONE);
    reader =
        mapper
            .reader()
            .withFeatures(
                FAIL_ON_UNKNOWN_PROPERTIES,
                FAIL_ON_NULL_FOR_PRIMITIVES,
                FAIL_ON_INVALID_SUBTYPE,
                FAIL_ON_TRAILING_TOKENS)
            .withoutFeatures(
                ACCEPT_FLOAT_AS_INT,
                ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                READ_UNKNOWN_ENUM_VALUES_AS_NULL)
            .withHandler(new SkipWhatLosesNothing());
  }

  static boolean isConfigured(BeanFactory beans) {
    return beans.getBeanProvider(ObjectMapper.class).getIfUnique() != null;
  }

  static Json of(BeanFactory beans) {
    return new Jackson2(
        beans
            .getBeanProvider(ObjectMapper.class)
            .getIfUnique(() -> new ObjectMapper().findAndRegisterModules()));
  }

  static Json using(Object mapper) {
    return new Jackson2((ObjectMapper) mapper);
  }

  @Override
  byte[] write(Object value, Type type) throws IOException {
    return writer.forType(mapper.constructType(type)).writeValueAsBytes(value);
  }

  @Override
  @Nullable Object read(String json, Type type, boolean zeroIfMissing) throws IOException {
    try {
      return (zeroIfMissing ? reader.without(FAIL_ON_NULL_FOR_PRIMITIVES) : reader)
          .forType(mapper.constructType(type))
          .readValue(json);
    } catch (JsonMappingException bad) {
      throw unfit(
          bad.getPath().stream().map(at -> Objects.toString(at.getFieldName(), "" + at.getIndex())),
          String.valueOf(bad.getOriginalMessage()),
          bad);
    }
  }

  @Override
  Object tree(String json) throws IOException {
    return mapper.readTree(json);
  }

  private Set<String> writtenFields(Class<?> type) {
    return mapper
        .getSerializationConfig()
        .introspect(mapper.constructType(type))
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
        JsonDeserializer<?> deserializer,
        Object bean,
        String field)
        throws IOException {
      boolean skip =
          parser.hasToken(JsonToken.VALUE_NULL)
              || isComputed(bean, field, Jackson2.this::writtenFields);
      if (skip) {
        parser.skipChildren();
      }
      return skip;
    }
  }
}
