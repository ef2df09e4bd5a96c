package dev.delayq.spring.internal.payload;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** The fields that make up an object's value: all but those that its class says to leave behind. */
final class Fields {
  private static final ClassValue<List<Field>> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          ReflectionUtils.doWithFields(type, fields::add, field -> counts(type, field));
          return List.copyOf(fields);
        }
      };

  private Fields() {}

  static List<Field> of(Class<?> type) {
    return BY_CLASS.get(type);
  }

  static @Nullable Object read(Field field, Object owner) {
    return ReflectionUtils.getField(field, owner);
  }

  /** Tells whether the class comes with the language, so that its fields are not its value. */
  static boolean isBuiltIn(Class<?> type) {
    return Stream.of("java.", "sun.", "com.sun.", "kotlin.collections.")
        .anyMatch(type.getName()::startsWith);
  }

  private static boolean counts(Class<?> type, Field field) {
    return (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
        // Made by a compiler or an agent, as for Kotlin's "by lazy".
        && !field.getName().contains("$")
        && !isIgnored(type, field)
        && field.trySetAccessible();
  }

  private static boolean isIgnored(Class<?> type, Field field) {
    String name = StringUtils.capitalize(field.getName());
    Stream<Method> getters =
        Stream.of(field.getName(), "get" + name, "is" + name)
            .flatMap(getter -> Stream.ofNullable(ReflectionUtils.findMethod(type, getter)));
    JsonIgnoreProperties listed =
        AnnotatedElementUtils.findMergedAnnotation(type, JsonIgnoreProperties.class);
    return (listed != null && List.of(listed.value()).contains(field.getName()))
        || Stream.concat(Stream.of(field), getters)
            .map(member -> AnnotatedElementUtils.findMergedAnnotation(member, JsonIgnore.class))
            .anyMatch(ignore -> ignore != null && ignore.value());
  }
}
