package dev.delayq.spring.internal.outbox;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import dev.delayq.spring.internal.transaction.DeferredCall;
import dev.delayq.spring.internal.transaction.Outcome;
import dev.delayq.spring.internal.transaction.Transaction;
import dev.delayq.spring.internal.transaction.Transactions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.springframework.amqp.rabbit.connection.RabbitResourceHolder;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.util.Assert;

/**
 * Decides when, and through which connection, a row is written.
 *
 * @param afterCommit run once a row is committed
 */
public record RowWriter(OutboxDatabase database, Transactions transactions, Runnable afterCommit) {

  void write(Row row) {
    Optional<Transaction> inForce = transactions.inForce();
    if (inForce.isEmpty()) {
      writeAlone(row);
      return;
    }
    Transaction transaction = inForce.get();
    if (isCurrentTransactionReadOnly() && transactions.isSynchronizing(transaction)) {
      transaction.defer(new DeferredRow(this, row, false));
      return;
    }
    Optional<ConnectionHolder> held = held(holder -> isBoundByManager(holder) && !isOver(holder));
    if (held.isPresent()) {
      join(row, held.get(), transaction);
      return;
    }
    Assert.state(
        isRabbits(transaction),
        () ->
            "the current transaction is not on the outbox's DataSource, so this call cannot join"
                + " it; use that DataSource's JDBC or JPA transaction manager. "
                + OutboxDatabase.ONE_PLACE);
    // So that a commit that fails leaves a message too many, and not one too few.
    transaction.defer(new DeferredRow(this, row, !row.isCancel()));
  }

  private void join(Row row, ConnectionHolder holder, Transaction inForce) {
    database.run(holder.getConnection(), row.insert());
    Optional<Transaction> owner = transactions.ownerOf(holder);
    if (owner.isEmpty()) {
      inForce.ifFoundLate(() -> database.run(holder.getConnection(), OutboxDatabase::commit));
    }
    owner.orElse(inForce).whenCommitted(afterCommit);
  }

  /** Prefers a connection that the thread has: to wait for a second could deadlock the pool. */
  private void writeAlone(Row row) {
    held(holder -> isOver(holder) || isOutsideAnyTransaction(holder))
        .ifPresentOrElse(
            holder -> database.commitAlone(holder.getConnection(), row.insert()),
            () -> database.commitAlone(row.insert()));
    afterCommit.run();
  }

  /** Asks the connections themselves, and so sees through any wrapper of a data source. */
  private Optional<ConnectionHolder> held(Predicate<ConnectionHolder> wanted) {
    return getResourceMap().values().stream()
        .filter(ConnectionHolder.class::isInstance)
        .map(ConnectionHolder.class::cast)
        .filter(wanted)
        .filter(holder -> database.isReachedBy(holder.getConnection()))
        .findFirst();
  }

  private boolean isRabbits(Transaction transaction) {
    return getResourceMap().values().stream()
        .filter(RabbitResourceHolder.class::isInstance)
        .anyMatch(holder -> transactions.ownerOf(holder).equals(Optional.of(transaction)));
  }

  private boolean isOver(ConnectionHolder holder) {
    return transactions.ownerOf(holder).filter(Transaction::isOver).isPresent();
  }

  private boolean isOutsideAnyTransaction(ConnectionHolder holder) {
    return !isBoundByManager(holder) && database.autoCommits(holder.getConnection());
  }

  /**
   * A {@code JdbcTemplate} also binds a connection, in any transaction, and marks it as
   * synchronized. JPA's manager does not mark it, and JDBC's sets a flag with a protected getter.
   */
  private static boolean isBoundByManager(ConnectionHolder holder) {
    return !holder.isSynchronizedWithTransaction()
        || Boolean.TRUE.equals(
            new DirectFieldAccessor(holder).getPropertyValue("transactionActive"));
  }

  /** A row that its transaction cannot take. A read-only one's connection is free after it. */
  private record DeferredRow(RowWriter writer, Row row, boolean isBefore) implements DeferredCall {
    @Override
    public String queue() {
      return row.queue();
    }

    @Override
    public Optional<String> key() {
      return row.key();
    }

    @Override
    public int bytes() {
      return row.bytes();
    }

    @Override
    public CompletableFuture<?> beforeCommit() {
      return writeIf(isBefore);
    }

    @Override
    public CompletableFuture<?> after(Outcome outcome) {
      return writeIf(!isBefore && outcome == Outcome.COMMITTED);
    }

    private CompletableFuture<?> writeIf(boolean isTime) {
      if (isTime) {
        writer.writeAlone(row);
      }
      return completedFuture(null);
    }
  }
}
