package dev.delayq.spring;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.test.util.ReflectionTestUtils;

/** Starts whole applications, with nothing that differs between the versions of Boot. */
final class Apps implements AfterEachCallback {
  /** Keeps out the properties of an application that shares the class path. */
  static final String NO_FILES = "spring.config.name=none";

  /** Boot 3 would start Hibernate in every test. */
  static final String NO_JPA =
      "spring.autoconfigure.exclude="
          + "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration";

  private static final String CLIENT = "delayq-test";

  private static DevBroker broker;

  @EnableAutoConfiguration
  static class Auto {}

  final String name = "delayq-test-" + UUID.randomUUID().toString().substring(0, 8);

  /** The environment variables of the applications that start from now on. */
  final Map<String, Object> variables = new HashMap<>();

  private final List<AutoCloseable> resources = new ArrayList<>();

  static synchronized URI broker() {
    if (broker == null) {
      broker = TestBrokers.start();
    }
    return URI.create(broker.uri());
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await().atMost(ofSeconds(90)).untilAsserted(assertion);
  }

  /** A property may hold <code>${name}</code>, and so may an annotation. */
  ConfigurableApplicationContext start(Class<?> bean, String... properties) {
    return closeAfter(describe(bean, properties).run());
  }

  /** Serves HTTP on a free port of the loopback address. */
  ConfigurableApplicationContext startServer(Class<?> bean, String... properties) {
    return closeAfter(
        describe(bean, properties)
            .web(WebApplicationType.SERVLET)
            .properties("server.address=127.0.0.1", "server.port=0", "server.shutdown=immediate")
            .run());
  }

  SpringApplicationBuilder describe(Class<?> bean, String... properties) {
    StandardEnvironment environment = new StandardEnvironment();
    String source = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    environment
        .getPropertySources()
        .replace(source, new SystemEnvironmentPropertySource(source, Map.copyOf(variables)));
    return new SpringApplicationBuilder(bean, Auto.class)
        .environment(environment)
        .web(WebApplicationType.NONE)
        .registerShutdownHook(false)
        .properties(NO_FILES, NO_JPA, "spring.main.banner-mode=off", "name=" + name)
        .properties("spring.flyway.enabled=false")
        .properties(properties);
  }

  ConfigurableApplicationContext startOnBroker(Class<?> bean, String... properties) {
    return start(
        bean,
        Stream.concat(
                Stream.of("spring.rabbitmq.addresses=" + broker(), "delayq.client-name=" + CLIENT),
                Stream.of(properties))
            .toArray(String[]::new));
  }

  <T extends AutoCloseable> T closeAfter(T resource) {
    resources.add(0, resource);
    return resource;
  }

  /** Returns the status and the details, by reflection since Boot 4 moved the classes. */
  static String health(ApplicationContext app) {
    Object health =
        ReflectionTestUtils.invokeMethod(app.getBean("delayqHealthIndicator"), "health");
    return String.valueOf(health);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(
                    thread ->
                        thread.getName().matches("delayq-(application|shop|delayq-test)-.*")));
    if (broker != null) {
      try (DelayQueue queue =
          DelayQueue.builder().uri(broker.uri()).name(name).sharedWaitQueues(CLIENT).build()) {
        queue.admin().delete();
      }
    }
  }
}
