package dev.delayq.spring.internal.transaction;

import java.util.LinkedHashSet;
import java.util.Set;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * One of Spring's transactions, with what waits for its end. Spring calls a transaction active
 * until its last callback has returned, so this is the first to be called, and notes when it is
 * over.
 */
public final class Transaction implements TransactionSynchronization {
  private enum Stage {
    OPEN,
    /** Only the commit is left, which may still make calls when JPA flushes. */
    COMMITTING,
    OVER
  }

  private final DeferredCalls calls = new DeferredCalls();
  private final Set<Runnable> ifFoundLate = new LinkedHashSet<>();
  private final Set<Runnable> atLast = new LinkedHashSet<>();
  private final boolean isSeenFromTheStart;
  private Stage stage = Stage.OPEN;
  private boolean hasSeenCompletionBegin;
  private boolean hasCommitted;

  Transaction(boolean isSeenFromTheStart) {
    this.isSeenFromTheStart = isSeenFromTheStart;
  }

  public boolean isOver() {
    return stage == Stage.OVER;
  }

  public void defer(DeferredCall call) {
    calls.add(call);
    if (stage == Stage.COMMITTING) {
      calls.begin();
    }
  }

  /** Runs once after a commit, however often it is given. */
  public void whenCommitted(Runnable work) {
    atLast.add(work);
  }

  /** Runs if the real commit turns out to have come before the first call. */
  public void ifFoundLate(Runnable work) {
    ifFoundLate.add(work);
  }

  boolean hasCalls() {
    return !calls.isEmpty();
  }

  /** Its failure rolls the transaction back. */
  void prepare() {
    try {
      calls.begin();
    } catch (RuntimeException failure) {
      end(Outcome.ROLLED_BACK);
      throw failure;
    }
    stage = Stage.COMMITTING;
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public void savepoint(Object savepoint) {
    calls.savepoint(savepoint);
  }

  @Override
  public void savepointRollback(Object savepoint) {
    calls.rollBackTo(savepoint);
  }

  /** A manager that tells of its steps does so later, after callbacks that may still fail. */
  @Override
  public void beforeCommit(boolean readOnly) {
    if (!isSeenFromTheStart) {
      prepare();
    }
  }

  @Override
  public void beforeCompletion() {
    hasSeenCompletionBegin = true;
  }

  @Override
  public void afterCommit() {
    hasCommitted = true;
    if (stage == Stage.OPEN) {
      prepare();
    }
    end(Outcome.COMMITTED);
  }

  /** Spring also reports a rollback when the commit threw, so that status proves nothing. */
  @Override
  public void afterCompletion(int status) {
    if (status == STATUS_COMMITTED && !hasCommitted) {
      afterCommit();
    }
    end(Outcome.UNKNOWN);
    if (hasCommitted) {
      if (status != STATUS_COMMITTED || !hasSeenCompletionBegin) {
        ifFoundLate.forEach(Runnable::run);
      }
      atLast.forEach(Runnable::run);
    }
  }

  private void end(Outcome outcome) {
    stage = Stage.OVER;
    calls.end(outcome);
  }
}
