package dev.delayq.spring.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.ClassUtils;

/**
 * The application's mapper, less the settings by which it would drop a field, make up a zero, round
 * a fraction or move a time to another zone.
 */
abstract class Json {
  private final Map<Class<?>, Set<String>> written = new ConcurrentHashMap<>();

  static Json of(BeanFactory beans) {
    ClassLoader loader = Json.class.getClassLoader();
    boolean hasJackson2 =
        ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader);
    boolean hasJackson3 = ClassUtils.isPresent("tools.jackson.databind.json.JsonMapper", loader);
    if (!hasJackson2 || !hasJackson3) {
      return hasJackson3 ? Jackson3.of(beans) : Jackson2.of(beans);
    }
    // A library may have brought the version that the application does not use, so its beans
    // decide.
    // With none, the Jackson 2 that the console brings must not replace that of Boot 4.
    boolean isBoot4WithConsole =
        !String.valueOf(SpringBootVersion.getVersion()).startsWith("3.")
            && ClassUtils.isPresent("dev.delayq.console.Console", Json.class.getClassLoader());
    return Jackson3.isConfigured(beans) || (isBoot4WithConsole && !Jackson2.isConfigured(beans))
        ? Jackson3.of(beans)
        : Jackson2.of(beans);
  }

  abstract byte[] write(Object value, Type type) throws IOException;

  abstract @Nullable Object read(String json, Type type, boolean zeroIfMissing) throws IOException;

  abstract Object tree(String json) throws IOException;

  final @Nullable Object read(String json, Type type) throws IOException {
    try {
      return read(json, type, /* zeroIfMissing= */ false);
    } catch (IOException unfit) {
      Object value;
      try {
        value = read(json, type, /* zeroIfMissing= */ true);
      } catch (IOException also) {
        // A renamed field is both missing and unknown, and the reason gives both names.
        throw Objects.equals(also.getMessage(), unfit.getMessage())
            ? unfit
            : new IOException(unfit.getMessage() + "; " + also.getMessage(), unfit);
      }
      // A class or a mapper may leave zeros out. It then writes this very body for what it reads.
      if (value != null && tree(json).equals(tree(new String(write(value, type), UTF_8)))) {
        return value;
      }
      throw unfit;
    }
  }

  /** A class writes what its getters compute, and needs none of that back. */
  final boolean isComputed(Object beanOrClass, String field, Function<Class<?>, Set<String>> ask) {
    Class<?> type = beanOrClass instanceof Class<?> given ? given : beanOrClass.getClass();
    return written.computeIfAbsent(type, ask).contains(field);
  }

  /** Puts the field first, and leaves out advice on settings that have no effect here. */
  static IOException unfit(Stream<String> path, String said, Exception cause) {
    String field = path.collect(Collectors.joining("."));
    String problem =
        said.contains("FAIL_ON_NULL_FOR_PRIMITIVES")
            ? "it is missing or null"
            : said.replaceFirst("(?s)(, not marked as ignorable| \\(but (could|might) ).*", "");
    return new IOException(
        field.isEmpty() ? problem : "the field " + field + ": " + problem, cause);
  }
}
