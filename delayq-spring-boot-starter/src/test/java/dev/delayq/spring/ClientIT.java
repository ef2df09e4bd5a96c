package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Message;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** What an application takes of a real broker. Each test has a virtual host and a user. */
@Tag("slow")
class ClientIT {
  private static final List<String> QUEUES = List.of("orders", "mails", "reports");

  @AutoClose private static LocalNode node;
  @RegisterExtension final Apps apps = new Apps();
  @TempDir Path directory;
  private final String host = apps.name;

  static class Listening {
    final List<String> seen = new CopyOnWriteArrayList<>();
    volatile Thread thread;

    @DelayListener("orders")
    void order(String text) {
      thread = Thread.currentThread();
      seen.add(text);
    }

    @DelayListener("mails")
    void mail(String text) {
      seen.add(text);
    }

    @DelayListener("reports")
    void report(String text) {
      seen.add(text);
    }
  }

  static class WithOwnFactory extends Listening {
    @Bean
    static DelayQueueCustomizer elsewhere(@Value("${other}") String uri) throws Exception {
      ConnectionFactory factory = new ConnectionFactory();
      factory.setUri(uri);
      return (name, builder) -> {
        if (name.equals("mails")) {
          builder.connectionFactory(factory);
        }
      };
    }
  }

  static class WithTarget extends Listening {
    /** delayq would make a quorum queue, which Spring could then not declare. */
    @Bean
    static Queue inbox() {
      return QueueBuilder.durable("inbox").withArgument("x-queue-type", "classic").build();
    }
  }

  static class SchedulingEarly extends WithTarget {
    @Bean
    static InitializingBean early(DelayTemplate delays) {
      return () -> delays.schedule("orders", "early", ofMillis(100));
    }
  }

  @BeforeAll
  static void startNode() {
    node = TestBrokers.privateNode().start();
  }

  @BeforeEach
  void addVirtualHost() {
    node.ctl("add_vhost", host);
    node.ctl("add_user", host, "secret");
    permit(".*");
  }

  @Test
  void severalQueuesHaveThreeConnectionsAndOneSetOfWaitQueues() {
    ConfigurableApplicationContext app = start(Listening.class);

    useEachQueue(app);

    assertThat(connectionsTo(host)).isEqualTo(3);
    assertThat(list("queues", host))
        .filteredOn(queue -> queue.contains(".wait."))
        .containsExactly("shop/shared.wait.1s");
    app.close();
    Apps.eventually(() -> assertThat(connectionsTo(host)).isZero());
  }

  @Test
  void withOwnWaitQueuesNothingHasTheClientsName() {
    useEachQueue(start(Listening.class, "delayq.own-wait-queues=true"));

    assertThat(connectionsTo(host)).isEqualTo(3);
    assertThat(list("queues", host))
        .contains("orders.wait.1s", "mails.wait.1s", "reports.wait.1s")
        .noneMatch(name -> name.startsWith("shop"));
    assertThat(list("exchanges", host)).noneMatch(name -> name.startsWith("shop"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aUserWhoMayUseOnlyItsQueuesIsToldTheStepAndLosesNothing(boolean isProvisioned)
      throws IOException {
    List<String> unchanged =
        isProvisioned
            ? QUEUES.stream().map("delayq.queues.%s.provisioned-up-to=1s"::formatted).toList()
            : List.of();
    if (isProvisioned) {
      importDefinitions();
    } else {
      permit("^((orders|mails|reports)(\\..*)?|amq\\.default)$");
    }
    DelayQueue.Builder alone = DelayQueue.builder().uri(uri(host)).name("orders");
    try (DelayQueue before =
        (isProvisioned ? alone.provisionedUpTo(ofSeconds(1)) : alone).build()) {
      before.schedule(Message.of("before").withKey("k"), ofSeconds(1));
    }
    String database = "spring.datasource.url=jdbc:h2:" + directory.resolve("shop");
    String[] withOutbox = {
      database, "delayq.outbox.enabled=true", "delayq.outbox.create-tables=true"
    };

    ConfigurableApplicationContext app = start(Listening.class, unchanged, withOutbox);
    DelayTemplate delays = app.getBean(DelayTemplate.class);
    delays.schedule("mails", "k", "meanwhile", ofSeconds(1));

    assertThatThrownBy(() -> delays.queue("orders").schedule("refused", ofSeconds(1)))
        .isInstanceOfSatisfying(
            DelayQueueException.class, refusal -> assertThat(refusal.mayHaveBeenStored()).isFalse())
        .hasMessageContainingAll("shop/shared.", "definitions(...)");
    Apps.eventually(
        () -> assertThat(Apps.health(app)).contains("aside", "delayq.own-wait-queues=true"));
    List<String> seenFirst = app.getBean(Listening.class).seen;
    app.close();

    ConfigurableApplicationContext mended =
        start(
            Listening.class,
            Stream.concat(unchanged.stream(), Stream.of("delayq.own-wait-queues=true")).toList(),
            withOutbox);
    Apps.eventually(
        () ->
            assertThat(
                    Stream.concat(
                        seenFirst.stream(), mended.getBean(Listening.class).seen.stream()))
                .containsExactlyInAnyOrder("before", "meanwhile"));
    Apps.eventually(
        () -> assertThat(Apps.health(mended)).contains("{mails=[], orders=[], reports=[]}"));
  }

  @Test
  void aQueueWithAFactoryOfItsOwnConnectsByItself() {
    String other = host + "-other";
    node.ctl("add_vhost", other);
    node.ctl("set_permissions", "-p", other, host, ".*", ".*", ".*");
    ConfigurableApplicationContext app = start(WithOwnFactory.class, "other=" + uri(other));

    useEachQueue(app);

    assertThat(list("queues", host)).contains("orders").doesNotContain("mails");
    assertThat(list("queues", other)).contains("mails").doesNotContain("orders");
    app.close();
    Apps.eventually(() -> assertThat(connectionsTo(other)).isZero());
  }

  @Test
  void aBeanMayScheduleAsItIsMadeAlthoughSpringMustConnectFirst() {
    ConfigurableApplicationContext app =
        start(SchedulingEarly.class, "delayq.queues.late.target-queue=inbox");

    Apps.eventually(() -> assertThat(app.getBean(Listening.class).seen).contains("early"));
  }

  @Test
  void springDeclaresATargetFirstAlsoIfItsQueueIsFirstUsedLater() {
    // A queue that only a variable names is not built at the start.
    apps.variables.put("DELAYQ_QUEUES_LATE_TARGETQUEUE", "inbox");
    ConfigurableApplicationContext app = start(WithTarget.class);
    useEachQueue(app);

    app.getBean(DelayTemplate.class).schedule("late", "hello", ofMillis(100));

    assertThat(node.ctl("list_queues", "-s", "-p", host, "name", "type"))
        .contains("inbox\tclassic");
    assertThat(app.getBean(RabbitTemplate.class).receive("inbox", 90_000).getBody())
        .asString(UTF_8)
        .isEqualTo("hello");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void handlersAreVirtualThreadsIfSpringsAreAndTheJdkHasThem(boolean enabled) {
    ConfigurableApplicationContext app =
        start(Listening.class, "spring.threads.virtual.enabled=" + enabled);

    useEachQueue(app);

    Thread thread = app.getBean(Listening.class).thread;
    assertThat(thread.getClass().getName().equals("java.lang.VirtualThread"))
        .isEqualTo(enabled && Runtime.version().feature() >= 21);
    assertThat(thread.getName()).startsWith("delayq-shop-");
  }

  private static void useEachQueue(ConfigurableApplicationContext app) {
    QUEUES.forEach(
        queue -> app.getBean(DelayTemplate.class).schedule(queue, "key", queue, ofSeconds(1)));
    Apps.eventually(
        () ->
            assertThat(app.getBean(Listening.class).seen)
                .containsExactlyInAnyOrderElementsOf(QUEUES));
  }

  private ConfigurableApplicationContext start(Class<?> bean, String... properties) {
    return start(bean, List.of(), properties);
  }

  private ConfigurableApplicationContext start(Class<?> bean, List<String> some, String... more) {
    List<String> always =
        List.of("spring.application.name=shop", "spring.rabbitmq.addresses=" + uri(host));
    return apps.start(
        bean, Stream.of(always, some, List.of(more)).flatMap(List::stream).toArray(String[]::new));
  }

  private void importDefinitions() throws IOException {
    String json =
        QUEUES.stream()
            .map(queue -> DelayQueue.builder().name(queue).definitions(ofSeconds(1)))
            .map(each -> each.inVirtualHost(host).forUser(host))
            .reduce(Definitions::and)
            .orElseThrow()
            .toJson();
    Path file = Files.writeString(directory.resolve("definitions.json"), json);
    node.ctl("import_definitions", file.toString());
    // The import runs in the background, and the bindings come last.
    int bindings = json.split("\"destination_type\"", -1).length - 1;
    Apps.eventually(
        () ->
            assertThat(node.ctl("list_bindings", "-s", "-p", host, "source_name").lines())
                .filteredOn(source -> !source.isBlank())
                .hasSize(bindings));
  }

  private void permit(String pattern) {
    node.ctl("set_permissions", "-p", host, host, pattern, pattern, pattern);
  }

  private String uri(String virtualHost) {
    return "amqp://%s:secret@127.0.0.1:%d/%s".formatted(host, node.port(), virtualHost);
  }

  private static List<String> list(String what, String virtualHost) {
    return node.ctl("list_" + what, "-s", "-p", virtualHost, "name").lines().toList();
  }

  private static long connectionsTo(String virtualHost) {
    return node.ctl("list_connections", "-s", "vhost").lines().filter(virtualHost::equals).count();
  }
}
