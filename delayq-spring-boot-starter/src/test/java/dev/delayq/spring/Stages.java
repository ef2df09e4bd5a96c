package dev.delayq.spring;

import java.util.List;
import java.util.function.Consumer;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The points in a transaction's life at which an application can make a call. */
final class Stages {
  static final List<String> ALL =
      List.of("inside", "beforeCommit", "afterCommit", "afterCompletion");

  private Stages() {}

  /** Runs work inside the current transaction, or from the callback of that name. */
  static void at(String stage, Runnable work) {
    Consumer<String> reach =
        reached -> {
          if (reached.equals(stage)) {
            work.run();
          }
        };
    reach.accept("inside");
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            reach.accept("beforeCommit");
          }

          @Override
          public void afterCommit() {
            reach.accept("afterCommit");
          }

          @Override
          public void afterCompletion(int status) {
            reach.accept("afterCompletion");
          }
        });
  }
}
