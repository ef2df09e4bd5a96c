package dev.delayq.spring.internal.payload;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Works out from a value the type arguments that the compiler erased. Jackson needs them to write
 * the type ids in a {@code List<Shape>}, and to read anything generic back.
 */
final class ValueTypes {
  private static final List<Class<?>> CONTAINERS =
      List.of(List.class, Set.class, Collection.class, Map.class);

  /** Ends the search in a value that contains itself. */
  private static final int MAX_DEPTH = 16;

  private ValueTypes() {}

  static Type of(Object value) {
    return common(List.of(value), 0).getType();
  }

  private static ResolvableType common(List<Object> values, int depth) {
    Class<?> raw = commonClass(values);
    @Nullable ResolvableType[] arguments = new ResolvableType[raw.getTypeParameters().length];
    for (int index = 0; index < arguments.length && depth < MAX_DEPTH; index++) {
      List<Object> parts = GenericParts.of(values, raw, index);
      // Null leaves the variable, and so its bound.
      arguments[index] = parts.isEmpty() ? null : common(parts, depth + 1);
    }
    return arguments.length == 0
        ? ResolvableType.forClass(raw)
        : ResolvableType.forClassWithGenerics(raw, arguments);
  }

  /** Prefers the type that lists the subtypes, because a listener will ask for that one. */
  private static Class<?> commonClass(List<Object> values) {
    List<Class<?>> classes =
        values.stream().<Class<?>>map(ValueTypes::nameable).distinct().toList();
    Class<?> first = classes.get(0);
    List<Class<?>> shared =
        supertypes(first)
            .filter(type -> classes.stream().allMatch(type::isAssignableFrom))
            .toList();
    return shared.stream()
        .filter(type -> type.isAnnotationPresent(JsonTypeInfo.class))
        .filter(type -> type.getTypeParameters().length >= first.getTypeParameters().length)
        .findFirst()
        .or(
            () ->
                shared.stream()
                    .filter(
                        type ->
                            type == first || !Fields.isBuiltIn(type) || CONTAINERS.contains(type))
                    .findFirst())
        .orElse(Object.class);
  }

  /** Returns what a listener would declare, in place of an implementation's class. */
  private static Class<?> nameable(Object value) {
    Class<?> type =
        value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
    if (Fields.isBuiltIn(type) || type.getTypeParameters().length > 0 || type.isAnonymousClass()) {
      for (Class<?> container : CONTAINERS) {
        if (container.isInstance(value)) {
          return container;
        }
      }
    }
    while (Fields.isBuiltIn(type) && !Modifier.isPublic(type.getModifiers())) {
      type = type.getSuperclass();
    }
    return type;
  }

  private static Stream<Class<?>> supertypes(Class<?> type) {
    return Stream.concat(
        Stream.of(type),
        Stream.concat(
                Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
            .flatMap(ValueTypes::supertypes));
  }
}
