package dev.delayq.spring.internal.plugin;

import dev.delayq.DelayQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The delayed sends of a transacted channel. Each is scheduled just before the first commit that
 * covers it, the channel's or that of the Spring transaction in which it was made. So a failure
 * fails that commit, and no input is acknowledged whose delayed messages are not on the broker.
 */
final class HeldSends {
  private static final long MAX_BYTES = 64 << 20;
  private static final long BYTES_BESIDE_THE_BODY = 1 << 10;

  // Spring calls the last callbacks when the channel may belong to another thread already.
  private final Queue<Held> held = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();

  void add(DelayedSend send, DelayQueue queue) {
    boolean isInTransaction = TransactionSynchronizationManager.isActualTransactionActive();
    if (isInTransaction && !TransactionSynchronizationManager.isSynchronizationActive()) {
      // This is afterCompletion, where transactional event listeners run. No commit will come.
      send.scheduleOn(queue);
      return;
    }
    Held added = new Held(send, queue);
    if (bytes.get() + added.size > MAX_BYTES) {
      throw new IllegalStateException(
          "A transaction may hold 64 MiB of delayed sends, each counted as its body and 1 KiB;"
              + " commit more often");
    }
    bytes.addAndGet(added.size);
    held.add(added);
    if (isInTransaction) {
      TransactionSynchronizationManager.registerSynchronization(added);
    }
  }

  void scheduleAll() {
    held.forEach(Held::schedule);
  }

  void dropAll() {
    held.forEach(Held::drop);
  }

  /**
   * Spring commits the channel only after a database's transaction, and merely logs a failure then.
   * A send that is made in one of these callbacks gets only the later ones.
   */
  private final class Held implements TransactionSynchronization {
    private final DelayedSend send;
    private final DelayQueue queue;
    private final long size;

    Held(DelayedSend send, DelayQueue queue) {
      this.send = send;
      this.queue = queue;
      this.size = send.message().body().length + BYTES_BESIDE_THE_BODY;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
      schedule();
    }

    @Override
    public void afterCommit() {
      schedule();
    }

    @Override
    public void afterCompletion(int status) {
      if (status == STATUS_COMMITTED) {
        schedule();
      }
    }

    /** One that fails stays, so that the channel cannot commit without it. */
    void schedule() {
      if (held.contains(this)) {
        send.scheduleOn(queue);
        drop();
      }
    }

    void drop() {
      if (held.remove(this)) {
        bytes.addAndGet(-size);
      }
    }
  }
}
