package dev.delayq.compat;

import static japicmp.model.JApiCompatibilityChangeType.METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE;
import static japicmp.model.JApiCompatibilityChangeType.METHOD_ABSTRACT_NOW_DEFAULT;
import static japicmp.model.JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE;
import static java.util.stream.Collectors.joining;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.filter.ClassFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import japicmp.model.JApiParameter;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javassist.CtClass;

/** Finds, with japicmp, what in a new jar would break a program written against an old one. */
final class ApiComparison {
  private final List<JApiClass> types;
  private final Set<String> breaks = new LinkedHashSet<>();

  /** Each class path has what its jar refers to. */
  ApiComparison(Path oldJar, List<Path> oldClassPath, Path newJar, List<Path> newClassPath) {
    JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
    options.setOldClassPath(oldClassPath.stream().map(Path::toString).toList());
    options.setNewClassPath(newClassPath.stream().map(Path::toString).toList());
    options.getFilters().getExcludes().add((ClassFilter) type -> isInternal(type.getName()));
    types =
        new JarArchiveComparator(options)
                .compare(
                    new JApiCmpArchive(oldJar.toFile(), "old"),
                    new JApiCmpArchive(newJar.toFile(), "new"))
                .stream()
                .filter(type -> type.getOldClass().filter(ApiComparison::isVisible).isPresent())
                .toList();
    types.forEach(this::inspect);
  }

  static boolean isInternal(String packageOrClass) {
    return (packageOrClass + ".").contains(".internal.");
  }

  /** Names the old jar's API types. */
  List<String> comparedTypes() {
    return types.stream().map(JApiClass::getFullyQualifiedName).toList();
  }

  Set<String> breaks() {
    return breaks;
  }

  private void inspect(JApiClass type) {
    report(type, "", type);
    if (type.getChangeStatus() == JApiChangeStatus.REMOVED) {
      return;
    }
    report(type, " superclass", type.getSuperclass());
    type.getInterfaces().forEach(each -> report(type, " as " + each.getFullyQualifiedName(), each));
    type.getFields().forEach(field -> report(type, "." + field.getName(), field));
    type.getConstructors().forEach(constructor -> inspect(type, constructor));
    for (var method : type.getMethods()) {
      inspect(type, method);
      report(type, signature(method), method.getReturnType());
    }
    // japicmp does not look at sealing, which would stop users from faking an interface.
    if (type.getNewClass().filter(ApiComparison::isSealed).isPresent()
        && type.getOldClass().filter(ApiComparison::isSealed).isEmpty()
        && !type.getNewClass().orElseThrow().isEnum()) {
      breaks.add(type.getFullyQualifiedName() + ": CLASS_NOW_SEALED");
    }
  }

  private void inspect(JApiClass type, JApiBehavior behavior) {
    report(type, signature(behavior), behavior);
    behavior.getParameters().forEach(parameter -> report(type, signature(behavior), parameter));
  }

  private void report(JApiClass type, String member, JApiCompatibility element) {
    for (var change : element.getCompatibilityChanges()) {
      boolean compatible = change.isBinaryCompatible() && change.isSourceCompatible();
      if (!compatible && !isAllowed(type, change.getType())) {
        breaks.add(type.getFullyQualifiedName() + member + ": " + change.getType());
      }
    }
  }

  /** Users implement only the handlers, the listener, the recurrence and an outbox's look-up. */
  private static boolean isAllowed(JApiClass type, JApiCompatibilityChangeType change) {
    if (change == METHOD_ADDED_TO_INTERFACE
        || change == METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE
        || change == JApiCompatibilityChangeType.METHOD_NOW_ABSTRACT) {
      return !type.getFullyQualifiedName().matches(".*(Handler|Listener|Recurrence|Unsent)");
    }
    // As safe as a new default method (JLS 13.5), though japicmp counts it as a break.
    return change == METHOD_ABSTRACT_NOW_DEFAULT;
  }

  private static String signature(JApiBehavior behavior) {
    return behavior.getParameters().stream()
        .map(JApiParameter::getType)
        .collect(joining(", ", "." + behavior.getName() + "(", ")"));
  }

  private static boolean isVisible(CtClass type) {
    int modifiers = type.getModifiers();
    return javassist.Modifier.isPublic(modifiers) || javassist.Modifier.isProtected(modifiers);
  }

  private static boolean isSealed(CtClass type) {
    return type.getAttribute("PermittedSubclasses") != null;
  }
}
