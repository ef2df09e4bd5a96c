package dev.delayq.spring.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_UNKNOWN;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getSynchronizations;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/**
 * Knows this thread's transactions. Spring's own flags do not tell whether the commit is over, and
 * a manager may set none. So this listens to each manager that is a bean, and finds the
 * transactions of any other by those flags.
 */
public final class Transactions implements BeanPostProcessor {
  /**
   * @param resources the connections and sessions that the manager bound for it
   */
  private record Begun(
      DefaultTransactionStatus status, Transaction transaction, List<Object> resources) {
    /** A manager unbinds the resources of a transaction that it suspends. JTA's binds none. */
    boolean isBound() {
      return !Collections.disjoint(resources, getResourceMap().values());
    }

    boolean isInForce() {
      return !transaction.isOver() && isBound();
    }

    /** A transactional method that is called now joins it, although nothing is left to commit. */
    boolean isEnding() {
      return transaction.isOver() && (resources.isEmpty() || isBound());
    }
  }

  /** Innermost first. Null while there are none, so that a pooled thread keeps nothing. */
  private static final ThreadLocal<@Nullable Deque<Begun>> BEGUN = new ThreadLocal<>();

  private static final ThreadLocal<@Nullable List<Object>> BOUND_BEFORE = new ThreadLocal<>();

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof AbstractPlatformTransactionManager manager) {
      manager.addListener(new Listener());
    }
    return bean;
  }

  /** Returns the transaction on whose outcome a call that is made now depends. */
  public Optional<Transaction> inForce() {
    return synchronizing()
        .filter(transaction -> !transaction.isOver())
        .or(() -> all().filter(Begun::isInForce).map(Begun::transaction).findFirst());
  }

  /** Tells whether Spring's flags for this thread are about that transaction. */
  public boolean isSynchronizing(Transaction transaction) {
    return isSynchronizationActive() && getSynchronizations().contains(transaction);
  }

  /** Returns the transaction that this was bound for, if its manager is a bean. */
  public Optional<Transaction> ownerOf(Object resource) {
    return all()
        .filter(each -> each.resources().contains(resource))
        .map(Begun::transaction)
        .findFirst();
  }

  private Optional<Transaction> synchronizing() {
    if (!isSynchronizationActive()
        || !isActualTransactionActive()
        || all().findFirst().filter(Begun::isEnding).isPresent()) {
      return Optional.empty();
    }
    for (var synchronization : getSynchronizations()) {
      if (synchronization instanceof Transaction transaction) {
        return Optional.of(transaction);
      }
    }
    Transaction found = new Transaction(false);
    registerSynchronization(found);
    return Optional.of(found);
  }

  private static Stream<Begun> all() {
    return Stream.ofNullable(BEGUN.get())
        .flatMap(Deque::stream)
        .filter(each -> !each.status().isCompleted());
  }

  private static final class Listener implements TransactionExecutionListener {
    @Override
    public void beforeBegin(TransactionExecution execution) {
      BOUND_BEFORE.set(List.copyOf(getResourceMap().values()));
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
      List<Object> resources = new ArrayList<>(getResourceMap().values());
      Optional.ofNullable(BOUND_BEFORE.get()).ifPresent(resources::removeAll);
      BOUND_BEFORE.remove();
      if (failure == null
          && execution instanceof DefaultTransactionStatus status
          && status.isNewTransaction()) {
        Transaction transaction = new Transaction(true);
        if (status.isNewSynchronization()) {
          registerSynchronization(transaction);
        }
        Deque<Begun> stack = new ArrayDeque<>(all().toList());
        stack.push(new Begun(status, transaction, resources));
        BEGUN.set(stack);
      }
    }

    /** JPA's manager also comes here with a transaction that can only roll back. */
    @Override
    public void beforeCommit(TransactionExecution execution) {
      if (!execution.isRollbackOnly()) {
        find(execution).ifPresent(Listener::prepare);
      }
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
      end(execution, failure == null ? STATUS_COMMITTED : STATUS_UNKNOWN);
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
      end(execution, STATUS_UNKNOWN);
    }

    /** JPA's updates take the locks that order the commits, and may break a constraint. */
    private static void prepare(Begun committing) {
      if (committing.transaction().hasCalls() && !committing.status().isReadOnly()) {
        committing.status().flush();
      }
      committing.transaction().prepare();
    }

    private void end(TransactionExecution execution, int status) {
      Optional<Begun> ended = find(execution);
      try {
        ended
            .filter(each -> !each.status().isNewSynchronization())
            .ifPresent(each -> each.transaction().afterCompletion(status));
      } finally {
        Deque<Begun> stack = BEGUN.get();
        if (stack != null && ended.filter(stack::remove).isPresent() && stack.isEmpty()) {
          BEGUN.remove();
        }
      }
    }

    @SuppressWarnings("ReferenceEquality")
    private Optional<Begun> find(TransactionExecution execution) {
      return all().filter(each -> each.status() == execution).findFirst();
    }
  }
}
