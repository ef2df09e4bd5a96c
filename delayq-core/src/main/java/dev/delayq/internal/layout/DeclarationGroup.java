package dev.delayq.internal.layout;

import java.util.List;
import java.util.stream.Stream;

/**
 * Things that are declared together, such as a queue with all its incoming bindings. Compared by
 * identity, which keeps the check before each publish cheap.
 */
public final class DeclarationGroup {
  private final List<Declaration> declarations;
  private final List<Declaration.Binding> replacedBindings;

  public DeclarationGroup(List<? extends Declaration> declarations) {
    this(declarations, List.of());
  }

  DeclarationGroup(
      List<? extends Declaration> declarations, List<Declaration.Binding> replacedBindings) {
    this.declarations = List.copyOf(declarations);
    this.replacedBindings = replacedBindings;
  }

  /** Returns what an earlier release bound instead, to remove before this group is bound. */
  public List<Declaration.Binding> replacedBindings() {
    return replacedBindings;
  }

  public <T extends Declaration> Stream<T> all(Class<T> kind) {
    return declarations.stream().filter(kind::isInstance).map(kind::cast);
  }
}
