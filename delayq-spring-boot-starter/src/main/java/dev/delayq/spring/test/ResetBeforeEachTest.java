package dev.delayq.spring.test;

import dev.delayq.spring.internal.outbox.RelayLifecycle;
import dev.delayq.testkit.InMemoryBroker;
import java.sql.SQLException;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestExecutionListener;

/** Spring keeps a context for many tests, and with it the broker and the outbox's rows. */
final class ResetBeforeEachTest implements TestExecutionListener {
  @Override
  public void beforeTestMethod(TestContext context) throws SQLException {
    ApplicationContext app = context.getApplicationContext();
    InMemoryBroker broker = app.getBean(InMemoryBroker.class);
    RelayLifecycle relay = app.getBeanProvider(RelayLifecycle.class).getIfAvailable();
    if (relay == null) {
      broker.reset();
    } else {
      relay.purge(broker::reset);
    }
  }
}
