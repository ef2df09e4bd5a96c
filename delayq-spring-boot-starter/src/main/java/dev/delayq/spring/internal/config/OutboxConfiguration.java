package dev.delayq.spring.internal.config;

import dev.delayq.jdbc.Outbox;
import dev.delayq.spring.internal.outbox.OutboxCalls;
import dev.delayq.spring.internal.outbox.OutboxDatabase;
import dev.delayq.spring.internal.outbox.RelayLifecycle;
import dev.delayq.spring.internal.outbox.RowWriter;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.queue.DelayqProperties;
import dev.delayq.spring.internal.queue.QueueFactory;
import dev.delayq.spring.internal.template.Calls;
import dev.delayq.spring.internal.transaction.Transactions;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;

/** Has no condition on a data source: without one it must fail, and not fall back in silence. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBooleanProperty("delayq.outbox.enabled")
class OutboxConfiguration {
  private static final Duration TIME_TO_FLUSH_IN_TESTS = Duration.ofSeconds(20);

  @Bean
  OutboxDatabase delayqOutboxDatabase(DataSource dataSource, DelayqProperties properties) {
    return new OutboxDatabase(dataSource, properties.outbox().table());
  }

  /** Flyway refuses a schema that has tables before its first migration. */
  @Bean
  @DependsOnDatabaseInitialization
  Outbox delayqOutbox(OutboxDatabase database, DelayQueues queues, DelayqProperties properties)
      throws SQLException {
    DataSource source = database.source();
    Outbox outbox =
        Outbox.of(source, queues::get, queues::route).withTable(properties.outbox().table());
    Boolean createTables = properties.outbox().createTables();
    if (createTables == null ? EmbeddedDatabaseConnection.isEmbedded(source) : createTables) {
      outbox.createTables();
    }
    return outbox;
  }

  @Bean
  RelayLifecycle delayqRelay(Outbox outbox, OutboxDatabase database, DelayQueues queues) {
    return new RelayLifecycle(outbox, database, queues);
  }

  @Bean
  Calls delayqOutboxCalls(
      DelayQueues queues,
      OutboxDatabase database,
      Transactions transactions,
      QueueFactory factory,
      BeanFactory beans) {
    // A test moves the clock next, and expects the message to be there.
    Runnable afterCommit =
        factory.isInMemory()
            ? () -> beans.getBean(RelayLifecycle.class).flush(TIME_TO_FLUSH_IN_TESTS)
            : () -> {};
    return new OutboxCalls(
        queues,
        SingletonSupplier.of(() -> beans.getBean("delayqOutbox", Outbox.class)),
        new RowWriter(database, transactions, afterCommit));
  }
}
