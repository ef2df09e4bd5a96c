package dev.delayq.spring;

import static dev.delayq.spring.Stages.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_SUPPORTS;

import dev.delayq.DelayQueueException;
import dev.delayq.Message;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Calls at each stage of each kind of transaction, with and without the outbox. */
class TransactionsTest {
  @RegisterExtension final Apps apps = new Apps();

  @ParameterizedTest(name = "outbox {0}, {1}, bean {2}, auto-commit {3}")
  @CsvSource({
    "false, jdbc, true, true",
    "false, jdbc, false, true",
    "false, jpa, true, true",
    "true, jdbc, true, true",
    "true, jdbc, true, false",
    "true, jdbc, false, false",
    "true, jpa, true, true",
    "true, jpa, true, false",
    "true, jpa, false, false"
  })
  void aCallCountsUnlessItIsPartOfWhatRollsBack(
      boolean outbox, String kind, boolean isBean, boolean autoCommit) {
    ConfigurableApplicationContext app =
        apps.start(
            Shop.Listening.class,
            "delayq.outbox.enabled=" + outbox,
            "spring.datasource.hikari.auto-commit=" + autoCommit);
    DataSource source = app.getBean(DataSource.class);
    PlatformTransactionManager manager =
        kind.equals("jpa") ? jpa(source) : new DataSourceTransactionManager(source);
    Shop shop = new Shop(app, isBean ? asBean(app, manager) : manager);

    atEachStageOfACommit(shop);
    atEachStageOfARollback(shop);
    onKeys(shop);
    throughAServiceAfterTheEnd(shop);
    if (kind.equals("jdbc")) {
      withSavepoints(shop);
    }
    if (isBean) {
      whenACommitTurnsIntoARollback(shop);
      throughAServiceAfterAnInnerFailure(shop);
    }
  }

  private static void atEachStageOfACommit(Shop shop) {
    for (String stage : Stages.ALL) {
      shop.inTransaction(status -> at(stage, () -> shop.schedule(stage)));
      shop.readOnly(status -> at(stage, () -> shop.schedule("k", "read-only")));
      assertThat(shop.runs()).containsExactlyInAnyOrder(stage, "read-only");
    }
  }

  private static void atEachStageOfARollback(Shop shop) {
    shop.inTransaction(
        status -> {
          Stages.ALL.forEach(stage -> at(stage, () -> shop.schedule(stage)));
          shop.in(PROPAGATION_REQUIRES_NEW, inner -> shop.schedule("new"));
          shop.in(
              PROPAGATION_NOT_SUPPORTED, inner -> List.of("no", "none").forEach(shop::schedule));
          shop.schedule("resumed");
          status.setRollbackOnly();
        });
    shop.readOnly(
        status -> {
          shop.schedule("read-only");
          status.setRollbackOnly();
        });
    assertThat(shop.runs()).containsExactlyInAnyOrder("new", "no", "none", "afterCompletion");
  }

  private static void onKeys(Shop shop) {
    for (boolean commits : List.of(true, false)) {
      List.of("cancelled", "replaced", "renewed").forEach(key -> shop.schedule(key, key));
      shop.inTransaction(
          status -> {
            shop.cancel("cancelled");
            shop.schedule("replaced", "first");
            shop.schedule("replaced", "second");
            shop.cancel("renewed");
            shop.schedule("renewed", "again");
            shop.schedule("brief", "brief");
            shop.cancel("brief");
            if (!commits) {
              status.setRollbackOnly();
            }
          });
      assertThat(shop.runs())
          .containsExactlyInAnyOrderElementsOf(
              commits ? List.of("second", "again") : List.of("cancelled", "replaced", "renewed"));
    }
  }

  /** A transactional service seems to join the transaction that has ended, and resets its flags. */
  private static void throughAServiceAfterTheEnd(Shop shop) {
    for (String stage : List.of("afterCommit", "afterCompletion")) {
      Runnable listener =
          () -> {
            shop.in(PROPAGATION_REQUIRES_NEW, inner -> shop.schedule("new"));
            shop.schedule("after new");
            shop.inTransaction(service -> shop.schedule("service"));
            shop.schedule("after service");
          };
      shop.inTransaction(status -> at(stage, listener));
      assertThat(shop.runs())
          .as(stage)
          .containsExactlyInAnyOrder("new", "after new", "service", "after service");
    }
  }

  /** The service joins a transaction that is marked, and its commit is a quiet rollback. */
  private static void throughAServiceAfterAnInnerFailure(Shop shop) {
    shop.inTransaction(
        status -> {
          at("afterCompletion", () -> shop.inTransaction(service -> shop.schedule("sorry")));
          shop.inTransaction(inner -> inner.setRollbackOnly());
          status.setRollbackOnly();
        });
    assertThat(shop.runs()).containsExactly("sorry");
  }

  private static void withSavepoints(Shop shop) {
    shop.inTransaction(
        status -> {
          for (String text : List.of("first", "second")) {
            shop.in(
                PROPAGATION_NESTED,
                nested -> {
                  shop.cancel("first");
                  shop.schedule("undone");
                  nested.setRollbackOnly();
                });
            shop.in(PROPAGATION_NESTED, nested -> shop.schedule(text, text));
          }
        });
    assertThat(shop.runs()).containsExactlyInAnyOrder("first", "second");
  }

  private static void whenACommitTurnsIntoARollback(Shop shop) {
    assertThatThrownBy(
            () ->
                shop.inTransaction(
                    status -> {
                      shop.schedule("an inner method failed");
                      shop.inTransaction(inner -> inner.setRollbackOnly());
                    }))
        .isInstanceOf(UnexpectedRollbackException.class);
    assertThatThrownBy(
            () ->
                shop.inTransaction(
                    status -> {
                      shop.schedule("a callback failed");
                      at("beforeCommit", () -> Integer.parseInt("no"));
                    }))
        .isInstanceOf(NumberFormatException.class);
    assertThat(shop.runs()).isEmpty();
  }

  @Test
  void withNoOutboxABrokerThatFailsRollsTheTransactionBack() {
    Shop shop = new Shop(apps.start(Shop.Listening.class));
    JdbcTemplate jdbc = shop.app().getBean(JdbcTemplate.class);
    jdbc.execute("CREATE TABLE payments (id INT)");

    for (String stage : List.of("inside", "beforeCommit")) {
      List.of("a", "b").forEach(key -> shop.schedule(key, "old " + key));
      shop.broker().failNextSchedule(DelayQueueException.Reason.UNCONFIRMED);
      assertThatThrownBy(
              () ->
                  shop.inTransaction(
                      status -> {
                        jdbc.update("INSERT INTO payments VALUES (1)");
                        shop.cancel("a");
                        at(
                            stage,
                            () -> List.of("b", "c").forEach(key -> shop.schedule(key, "new")));
                      }))
          .isInstanceOf(DelayQueueException.class);

      assertThat(jdbc.queryForList("SELECT id FROM payments")).isEmpty();
      assertThat(shop.runs()).containsExactlyInAnyOrder("old a", "old b");
    }
  }

  @Test
  void withNoOutboxACommitThatFailsLeavesTooManyAndNeverTooFew() {
    ConfigurableApplicationContext app = apps.start(Shop.Listening.class);
    PlatformTransactionManager failing =
        new DataSourceTransactionManager(app.getBean(DataSource.class)) {
          @Override
          protected void doCommit(DefaultTransactionStatus status) {
            throw new TransactionSystemException("the answer was lost");
          }
        };
    Shop shop = new Shop(app, asBean(app, failing));
    List.of("a", "b").forEach(key -> shop.schedule(key, "old " + key));

    assertThatThrownBy(
            () ->
                shop.inTransaction(
                    status -> {
                      shop.cancel("a");
                      shop.schedule("b", "new b");
                    }))
        .hasMessage("the answer was lost");

    assertThat(shop.runs()).containsExactlyInAnyOrder("old a", "old b", "new b");
  }

  @Entity(name = "Seat")
  static class Seat {
    @Id long id = 1;
  }

  @Test
  void withNoOutboxJpaFlushesBeforeACallTakesItsTurn() {
    ConfigurableApplicationContext app = apps.start(Shop.Listening.class);
    JpaTransactionManager jpa = jpa(app.getBean(DataSource.class));
    EntityManager entities =
        SharedEntityManagerCreator.createSharedEntityManager(jpa.getEntityManagerFactory());
    Shop shop = new Shop(app, asBean(app, jpa));
    app.getBean(JdbcTemplate.class).execute("CREATE TABLE seat (id BIGINT PRIMARY KEY)");
    Consumer<String> book =
        text ->
            shop.inTransaction(
                status -> {
                  entities.persist(new Seat());
                  shop.schedule("k", text);
                  shop.schedule(text + ", with no key");
                });

    book.accept("first");
    assertThatThrownBy(() -> book.accept("taken"))
        .isInstanceOf(DataIntegrityViolationException.class);

    assertThat(shop.runs()).containsExactlyInAnyOrder("first", "first, with no key");
  }

  @Test
  void withNoOutboxACallFromInsideTheCommitCounts() {
    ConfigurableApplicationContext app = apps.start(Shop.Listening.class);
    PlatformTransactionManager flushing =
        new DataSourceTransactionManager(app.getBean(DataSource.class)) {
          @Override
          protected void doCommit(DefaultTransactionStatus status) {
            new Shop(app).schedule("k", "from an entity listener");
            super.doCommit(status);
          }
        };
    Shop shop = new Shop(app, asBean(app, flushing));

    shop.inTransaction(status -> shop.schedule("k", "replaced"));

    assertThat(shop.runs()).containsExactly("from an entity listener");
  }

  @Test
  void withNoOutboxTheCallsOfATransactionHaveABound() {
    Shop shop = new Shop(apps.start(Shop.Listening.class));
    DelayTemplate delays = shop.app().getBean(DelayTemplate.class);
    Message large = Message.of(new byte[1 << 20]);

    assertThatThrownBy(
            () ->
                shop.inTransaction(
                    status -> {
                      for (int i = 0; i < 128; i++) {
                        delays.schedule("q", large, Duration.ZERO);
                      }
                    }))
        .hasMessageContainingAll("128 MiB", "delayq.outbox.enabled");
    assertThat(shop.broker().pending()).isEmpty();
  }

  @Test
  void aCallNeedsNoSecondConnectionWhileItsThreadHoldsOne() {
    Shop shop = new Shop(apps.start(Shop.Listening.class, "delayq.outbox.enabled=true"));
    JdbcTemplate jdbc = shop.app().getBean(JdbcTemplate.class);
    shop.app().stop();
    jdbc.execute("ALTER TABLE delayq_outbox_calls ADD session INT DEFAULT SESSION_ID()");
    Runnable onThisConnection =
        () -> {
          Integer held = jdbc.queryForObject("SELECT SESSION_ID()", Integer.class);
          shop.schedule("x");
          assertThat(jdbc.queryForList("SELECT session FROM delayq_outbox_calls", Integer.class))
              .endsWith(held);
        };

    shop.inTransaction(status -> at("afterCommit", onThisConnection));
    shop.in(PROPAGATION_SUPPORTS, status -> onThisConnection.run());
  }

  private static PlatformTransactionManager asBean(
      ConfigurableApplicationContext app, PlatformTransactionManager manager) {
    return (PlatformTransactionManager) app.getBeanFactory().initializeBean(manager, "manager");
  }

  private JpaTransactionManager jpa(DataSource source) {
    LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(source);
    factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    factory.setManagedTypes(PersistenceManagedTypes.of(Seat.class.getName()));
    factory.afterPropertiesSet();
    apps.closeAfter((AutoCloseable) factory::destroy);
    return new JpaTransactionManager(factory.getObject());
  }
}
