package dev.delayq.spring.internal.payload;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  /** Stands for the type argument whose values are being looked for. */
  private interface Sought {}

  private ValueTypes() {}

  static Type of(Object value) {
    return common(List.of(value), 0).getType();
  }

  private static ResolvableType common(List<Object> values, int depth) {
    Class<?> raw = commonClass(values);
    @Nullable ResolvableType[] arguments = new ResolvableType[raw.getTypeParameters().length];
    for (int index = 0; index < arguments.length && depth < MAX_DEPTH; index++) {
      List<Object> parts = new ArrayList<>();
      for (Object value : values) {
        collect(value, soughtAt(raw, index), parts, depth);
      }
      // Null leaves the variable, and so its bound.
      arguments[index] = parts.isEmpty() ? null : common(parts, depth + 1);
    }
    return arguments.length == 0
        ? ResolvableType.forClass(raw)
        : ResolvableType.forClassWithGenerics(raw, arguments);
  }

  /** Adds the parts of a value that its declared type gives as {@link Sought}. */
  private static void collect(
      @Nullable Object value, ResolvableType declared, List<Object> parts, int depth) {
    if (value == null || depth > MAX_DEPTH || !mentionsSought(declared, 0)) {
      return;
    }
    if (declared.toClass() == Sought.class) {
      parts.add(value);
    } else if (value instanceof Object[] array) {
      Stream.of(array)
          .forEach(each -> collect(each, declared.getComponentType(), parts, depth + 1));
    } else if (value instanceof Collection<?> elements) {
      ResolvableType element = declared.as(Iterable.class).getGeneric(0);
      elements.forEach(each -> collect(each, element, parts, depth + 1));
    } else if (value instanceof Map<?, ?> map) {
      ResolvableType[] entry = {declared.asMap().getGeneric(0), declared.asMap().getGeneric(1)};
      map.keySet().forEach(each -> collect(each, entry[0], parts, depth + 1));
      map.values().forEach(each -> collect(each, entry[1], parts, depth + 1));
    } else if (value instanceof Optional<?> optional) {
      collect(optional.orElse(null), declared.getGeneric(0), parts, depth + 1);
    } else if (value instanceof Map.Entry<?, ?> entry) {
      collect(entry.getKey(), declared.as(Map.Entry.class).getGeneric(0), parts, depth + 1);
      collect(entry.getValue(), declared.as(Map.Entry.class).getGeneric(1), parts, depth + 1);
    } else {
      inFields(value, declared, parts, depth);
    }
  }

  private static void inFields(
      Object value, ResolvableType declared, List<Object> parts, int depth) {
    ResolvableType own = declared;
    // A subclass, such as Ok<T> of Result<T, E>, has variables of its own.
    for (int index = 0;
        index < value.getClass().getTypeParameters().length
            && value.getClass() != declared.toClass();
        index++) {
      ResolvableType guess = soughtAt(value.getClass(), index);
      ResolvableType[] passedOn = guess.as(declared.toClass()).getGenerics();
      for (int at = 0; at < passedOn.length; at++) {
        if (passedOn[at].toClass() == Sought.class
            && declared.getGeneric(at).toClass() == Sought.class) {
          own = guess;
        }
      }
    }
    for (Field field : Fields.of(value.getClass())) {
      collect(Fields.read(field, value), ResolvableType.forField(field, own), parts, depth + 1);
    }
  }

  private static ResolvableType soughtAt(Class<?> raw, int index) {
    Class<?>[] arguments = new Class<?>[raw.getTypeParameters().length];
    Arrays.setAll(arguments, at -> at == index ? Sought.class : Object.class);
    return ResolvableType.forClassWithGenerics(raw, arguments);
  }

  private static boolean mentionsSought(ResolvableType type, int depth) {
    return type.toClass() == Sought.class
        || (depth < MAX_DEPTH
            && (type.isArray() ? Stream.of(type.getComponentType()) : Stream.of(type.getGenerics()))
                .anyMatch(inner -> mentionsSought(inner, depth + 1)));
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
