package dev.delayq.spring;

import static dev.delayq.spring.Stages.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.flywaydb.core.api.migration.BaseJavaMigration;
import org.flywaydb.core.api.migration.Context;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The outbox on the data sources that applications really have. */
class DataSourcesTest {
  private static final ThreadLocal<String> TENANT = new InheritableThreadLocal<>();
  private static DataSource primary;
  private static DataSource managed;

  @RegisterExtension final Apps apps = new Apps();

  @Import(Shop.Listening.class)
  static class Wrapped {
    @Bean
    DataSource dataSource() {
      return primary;
    }

    @Bean
    PlatformTransactionManager transactionManager() {
      return new DataSourceTransactionManager(managed);
    }
  }

  @AfterEach
  void forgetTheTenant() {
    TENANT.remove();
  }

  @ParameterizedTest
  @ValueSource(strings = {"aware", "lazy", "delegating", "advised", "replica"})
  void aWrapperIsSeenThrough(String kind) {
    DataSource real = database();
    Supplier<Object> role = TransactionSynchronizationManager::isCurrentTransactionReadOnly;
    DataSource wrapper =
        switch (kind) {
          case "aware" -> new TransactionAwareDataSourceProxy(real);
          case "lazy" -> new LazyConnectionDataSourceProxy(real);
          case "delegating" -> new DelegatingDataSource(real);
          case "advised" -> (DataSource) new ProxyFactory(real).getProxy();
          default ->
              new LazyConnectionDataSourceProxy(routing(role, real, Map.of(true, database())));
        };

    for (DataSource ofTheManager : List.of(wrapper, real)) {
      Shop shop = start(wrapper, ofTheManager);
      shop.schedule("alone");
      shop.inTransaction(status -> Stages.ALL.forEach(each -> at(each, () -> shop.schedule(each))));
      shop.readOnly(status -> shop.schedule("read-only"));
      shop.inTransaction(
          status -> {
            shop.schedule("undone");
            status.setRollbackOnly();
          });

      assertThat(shop.runs()).hasSize(6).containsAll(Stages.ALL).contains("alone", "read-only");
      shop.app().close();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTenantWhoseRowsNoRelayReadsIsRefused(boolean isASchema) {
    DriverManagerDataSource first = database();
    DriverManagerDataSource second = isASchema ? schemaOf(first) : database();
    start(second, second).app().close();
    DataSource tenants = routing(TENANT::get, first, Map.of("second", second));
    TENANT.set("first");
    Shop shop = start(tenants, tenants);
    shop.inTransaction(status -> shop.schedule("first"));

    TENANT.set("second");
    assertThatThrownBy(() -> shop.schedule("alone")).hasMessageContaining("routes by tenant");
    assertThatThrownBy(() -> shop.inTransaction(status -> shop.schedule("inside")))
        .hasMessageContaining("routes by tenant");
    assertThatThrownBy(() -> shop.readOnly(status -> shop.schedule("read-only")))
        .hasMessageContaining("routes by tenant");

    assertThat(shop.runs()).containsExactly("first");
  }

  @Test
  void tenantsThatAreSchemasShareATableThatNamesItsOwn() {
    DriverManagerDataSource first = database();
    DataSource tenants = routing(TENANT::get, first, Map.of("second", schemaOf(first)));
    Shop shop = start(tenants, tenants, "delayq.outbox.table=public.outbox");

    TENANT.set("second");
    shop.inTransaction(status -> shop.schedule("second"));

    assertThat(shop.runs()).containsExactly("second");
  }

  @Test
  void aDataSourceThatServesOnlyTenantsIsRefusedAtTheStart() {
    DataSource tenants = routing(TENANT::get, null, Map.of("first", database()));
    TENANT.set("first");

    assertThatThrownBy(() -> start(tenants, tenants)).hasStackTraceContaining("it has no default");
  }

  @Test
  void aTransactionOnAnotherDataSourceIsRefused() {
    Shop shop = start(database(), database());

    shop.inTransaction(
        status -> {
          shop.app().getBean(JdbcTemplate.class).execute("SELECT 1");
          assertThatThrownBy(() -> shop.schedule("lost"))
              .hasMessageContaining("not on the outbox's DataSource");
        });
  }

  @Test
  void theEndOfAnInnerTransactionElsewhereCommitsNothingOfOurs() {
    DataSource ours = database();
    Shop shop = start(ours, ours);
    var elsewhere =
        shop.app()
            .getBeanFactory()
            .initializeBean(new DataSourceTransactionManager(database()), "elsewhere");
    Shop inner = new Shop(shop.app(), (PlatformTransactionManager) elsewhere);

    shop.inTransaction(
        outer -> {
          inner.inTransaction(
              status -> Stages.ALL.forEach(each -> at(each, () -> shop.schedule("k", each))));
          outer.setRollbackOnly();
        });

    shop.schedule("later");
    assertThat(shop.runs()).containsExactly("later");
  }

  @Test
  void aMissingTableIsReportedWithItsRemedy() {
    DataSource empty = database();
    Shop shop = start(empty, empty, "delayq.outbox.create-tables=false");

    assertThatThrownBy(() -> shop.schedule("no"))
        .hasMessageContainingAll("delayq.outbox.create-tables=true", "DELAYQ_OUTBOX_CALLS");
  }

  @Import(Shop.Listening.class)
  static class Migrating {
    @Bean
    String early(DelayTemplate delays) {
      return "needs the template before any migration has run";
    }

    @Bean
    V1__Orders migration() {
      return new V1__Orders();
    }
  }

  static class V1__Orders extends BaseJavaMigration {
    @Override
    public void migrate(Context context) throws Exception {
      try (var statement = context.getConnection().createStatement()) {
        statement.execute("CREATE TABLE orders (id INT)");
      }
    }
  }

  @Test
  void theTablesAreCreatedAfterFlywayHasRun() {
    Shop shop =
        new Shop(
            apps.start(
                Migrating.class, "delayq.outbox.enabled=true", "spring.flyway.enabled=true"));

    shop.schedule("sent");

    assertThat(shop.runs()).containsExactly("sent");
    assertThat(shop.app().getBean(JdbcTemplate.class).queryForList("SELECT * FROM orders"))
        .isEmpty();
  }

  private Shop start(DataSource bean, DataSource ofTheManager) {
    return start(bean, ofTheManager, "delayq.outbox.table=delayq_outbox");
  }

  private Shop start(DataSource bean, DataSource ofTheManager, String property) {
    primary = bean;
    managed = ofTheManager;
    return new Shop(
        apps.start(
            Wrapped.class,
            "delayq.outbox.enabled=true",
            "delayq.outbox.create-tables=true",
            property));
  }

  private static DriverManagerDataSource database() {
    return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
  }

  private static DriverManagerDataSource schemaOf(DriverManagerDataSource database) {
    new JdbcTemplate(database).execute("CREATE SCHEMA tenant");
    DriverManagerDataSource schema = new DriverManagerDataSource(database.getUrl());
    schema.setSchema("TENANT");
    return schema;
  }

  private static DataSource routing(
      Supplier<?> key, DataSource byDefault, Map<Object, Object> targets) {
    AbstractRoutingDataSource routing =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return key.get();
          }
        };
    routing.setTargetDataSources(new HashMap<>(targets));
    routing.setDefaultTargetDataSource(byDefault);
    routing.afterPropertiesSet();
    return routing;
  }
}
