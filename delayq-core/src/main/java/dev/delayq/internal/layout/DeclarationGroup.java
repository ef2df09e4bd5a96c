package dev.delayq.internal.layout;

import java.util.List;
import java.util.stream.Stream;

/**
 * Things that are declared together, such as a queue with all its incoming bindings. Compared by
 * identity, which keeps the check before each publish cheap.
 */
public final class DeclarationGroup {
  private final Object owner;
  private final List<Declaration> declarations;
  private final List<Declaration.Binding> replacedBindings;
  private final List<Declaration.Binding> forOthers;

  public DeclarationGroup(Object owner, List<? extends Declaration> declarations) {
    this(owner, declarations, List.of(), List.of());
  }

  DeclarationGroup(
      Object owner,
      List<? extends Declaration> declarations,
      List<Declaration.Binding> replacedBindings,
      List<Declaration.Binding> forOthers) {
    this.forOthers = forOthers;
    this.owner = owner;
    this.declarations = List.copyOf(declarations);
    this.replacedBindings = replacedBindings;
  }

  /** Returns the topology that made it. Those of one owner are repaired and forgotten together. */
  public Object owner() {
    return owner;
  }

  /** Returns what an earlier release bound instead, to remove before this group is bound. */
  public List<Declaration.Binding> replacedBindings() {
    return replacedBindings;
  }

  /** Tells whether only other clients use it. Each bind is a write, which a plain start spares. */
  public boolean isForOthers(Declaration.Binding binding) {
    return forOthers.contains(binding);
  }

  public <T extends Declaration> Stream<T> all(Class<T> kind) {
    return declarations.stream().filter(kind::isInstance).map(kind::cast);
  }
}
