package dev.delayq.spring;

import static java.time.Duration.ofHours;

import dev.delayq.spring.test.AutoConfigureInMemoryBroker;
import dev.delayq.testkit.InMemoryBroker;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** An application on the in-memory broker, whose messages are texts that are due in an hour. */
record Shop(ConfigurableApplicationContext app, PlatformTransactionManager manager) {
  @AutoConfigureInMemoryBroker
  static class Listening {
    final List<String> seen = new ArrayList<>();

    @DelayListener("q")
    void see(String text) {
      seen.add(text);
    }
  }

  Shop(ConfigurableApplicationContext app) {
    this(app, app.getBean(PlatformTransactionManager.class));
  }

  void schedule(String text) {
    app.getBean(DelayTemplate.class).schedule("q", text, ofHours(1));
  }

  void schedule(String key, String text) {
    app.getBean(DelayTemplate.class).schedule("q", key, text, ofHours(1));
  }

  void cancel(String key) {
    app.getBean(DelayTemplate.class).cancel("q", key);
  }

  void inTransaction(Consumer<TransactionStatus> work) {
    in(TransactionDefinition.PROPAGATION_REQUIRED, work);
  }

  void in(int propagation, Consumer<TransactionStatus> work) {
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setPropagationBehavior(propagation);
    template.executeWithoutResult(work);
  }

  void readOnly(Consumer<TransactionStatus> work) {
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setReadOnly(true);
    template.executeWithoutResult(work);
  }

  InMemoryBroker broker() {
    return app.getBean(InMemoryBroker.class);
  }

  /** Lets the hour pass, and returns what ran. */
  List<String> runs() {
    List<String> seen = app.getBean(Listening.class).seen;
    seen.clear();
    broker().advance(ofHours(1));
    return List.copyOf(seen);
  }
}
