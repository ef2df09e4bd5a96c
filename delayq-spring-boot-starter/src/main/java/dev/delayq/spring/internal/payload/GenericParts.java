package dev.delayq.spring.internal.payload;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Finds the objects that a type variable stands for, such as every {@code T} in a page of them. */
final class GenericParts {
  /** A bound such as {@code Comparable<T>} nests without end. */
  private static final int MAX_NESTING = 8;

  /** Is put in the variable's place, so that Spring's resolver shows where it turns up. */
  private interface Sought {}

  private final List<Object> parts = new ArrayList<>();
  private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());

  private GenericParts() {}

  static List<Object> of(List<Object> values, Class<?> generic, int variable) {
    GenericParts search = new GenericParts();
    search.inEach(values, soughtAt(generic, variable));
    return search.parts;
  }

  private void inEach(Collection<?> values, ResolvableType declared) {
    if (isSought(declared)) {
      values.stream().filter(Objects::nonNull).forEach(parts::add);
    } else if (mentionsSought(declared, 0)) {
      for (Object value : values) {
        if (value != null && visited.add(value)) {
          inside(value, declared);
        }
      }
    }
  }

  private void in(@Nullable Object value, ResolvableType declared) {
    inEach(Collections.singleton(value), declared);
  }

  private void inside(Object value, ResolvableType declared) {
    if (value instanceof Object[] array) {
      inEach(Arrays.asList(array), declared.getComponentType());
    } else if (value instanceof Collection<?> elements) {
      inEach(elements, declared.as(Iterable.class).getGeneric(0));
    } else if (value instanceof Map<?, ?> map) {
      inEach(map.keySet(), declared.asMap().getGeneric(0));
      inEach(map.values(), declared.asMap().getGeneric(1));
    } else if (value instanceof Optional<?> optional) {
      in(optional.orElse(null), declared.getGeneric(0));
    } else if (value instanceof Map.Entry<?, ?> entry) {
      in(entry.getKey(), declared.as(Map.Entry.class).getGeneric(0));
      in(entry.getValue(), declared.as(Map.Entry.class).getGeneric(1));
    } else {
      ResolvableType own = narrowed(declared, value.getClass());
      for (Field field : Fields.of(value.getClass())) {
        in(Fields.read(field, value), ResolvableType.forField(field, own));
      }
    }
  }

  /** A subclass, such as {@code Ok<T>} of {@code Result<E, T>}, has variables of its own. */
  private static ResolvableType narrowed(ResolvableType declared, Class<?> actual) {
    if (actual != declared.toClass()) {
      for (int variable = 0; variable < actual.getTypeParameters().length; variable++) {
        ResolvableType guess = soughtAt(actual, variable);
        ResolvableType[] passedOn = guess.as(declared.toClass()).getGenerics();
        if (IntStream.range(0, passedOn.length)
            .anyMatch(at -> isSought(passedOn[at]) && isSought(declared.getGeneric(at)))) {
          return guess;
        }
      }
    }
    return declared;
  }

  private static ResolvableType soughtAt(Class<?> generic, int variable) {
    Class<?>[] arguments = new Class<?>[generic.getTypeParameters().length];
    Arrays.setAll(arguments, at -> at == variable ? Sought.class : Object.class);
    return ResolvableType.forClassWithGenerics(generic, arguments);
  }

  private static boolean isSought(ResolvableType type) {
    return type.toClass() == Sought.class;
  }

  private static boolean mentionsSought(ResolvableType type, int nesting) {
    return isSought(type)
        || (nesting < MAX_NESTING
            && (type.isArray() ? Stream.of(type.getComponentType()) : Stream.of(type.getGenerics()))
                .anyMatch(inner -> mentionsSought(inner, nesting + 1)));
  }
}
