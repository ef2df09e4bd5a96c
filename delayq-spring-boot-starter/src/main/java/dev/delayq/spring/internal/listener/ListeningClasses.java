package dev.delayq.spring.internal.listener;

import dev.delayq.spring.DelayListener;
import dev.delayq.spring.Recurring;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.CachingMetadataReaderFactory;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.AbstractTypeHierarchyTraversingFilter;
import org.springframework.util.ClassUtils;

/** Tells which classes have a listener or a job, by reflection or else from their class files. */
final class ListeningClasses extends AbstractTypeHierarchyTraversingFilter {
  private static final List<Class<? extends Annotation>> ANNOTATIONS =
      List.of(DelayListener.class, Recurring.class);

  private final @Nullable ClassLoader loader;
  private final Map<Class<?>, Boolean> known = new ConcurrentHashMap<>();

  ListeningClasses(@Nullable ClassLoader loader) {
    super(/* considerInherited= */ true, /* considerInterfaces= */ true);
    this.loader = loader;
  }

  static <A extends Annotation> Map<Method, A> methods(Class<?> beanClass, Class<A> type) {
    MethodIntrospector.MetadataLookup<A> lookup =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, type);
    return MethodIntrospector.selectMethods(beanClass, lookup);
  }

  boolean includes(Class<?> type) {
    return known.computeIfAbsent(type, this::hasMethods);
  }

  /** Returns those of a package and its subpackages, and loads no other class. */
  List<Class<?>> in(String packageName) {
    String pattern = "classpath*:" + packageName.replace('.', '/') + "/**/*.class";
    MetadataReaderFactory readers = new CachingMetadataReaderFactory(loader);
    List<Class<?>> found = new ArrayList<>();
    try {
      for (Resource file : new PathMatchingResourcePatternResolver(loader).getResources(pattern)) {
        MetadataReader reader = readers.getMetadataReader(file);
        String name = reader.getClassMetadata().getClassName();
        if (match(reader, readers) && ClassUtils.isPresent(name, loader)) {
          found.add(ClassUtils.resolveClassName(name, loader));
        }
      }
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot look for listeners in " + packageName, failure);
    }
    return found;
  }

  @Override
  protected boolean matchSelf(MetadataReader reader) {
    return ANNOTATIONS.stream()
        .anyMatch(type -> reader.getAnnotationMetadata().hasAnnotatedMethods(type.getName()));
  }

  @Override
  protected @Nullable Boolean matchSuperClass(String name) {
    // Spring cannot read the class files of a JDK that is newer than itself.
    return (name.startsWith("java.") || name.startsWith("javax.")) ? Boolean.FALSE : null;
  }

  @Override
  protected @Nullable Boolean matchInterface(String name) {
    return matchSuperClass(name);
  }

  private boolean hasMethods(Class<?> type) {
    try {
      return ANNOTATIONS.stream().anyMatch(annotation -> !methods(type, annotation).isEmpty());
    } catch (IllegalStateException | LinkageError unloadable) {
      // Its methods name an optional dependency. If it listens all the same, the start must fail.
      MetadataReaderFactory readers = new CachingMetadataReaderFactory(type.getClassLoader());
      try {
        return match(readers.getMetadataReader(type.getName()), readers);
      } catch (IOException generated) {
        return false;
      }
    }
  }
}
