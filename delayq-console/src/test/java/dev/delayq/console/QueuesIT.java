package dev.delayq.console;

import static dev.delayq.console.Stage.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.inspect.Fleet;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueuesIT extends BrowserTests {
  @Test
  void showsEachQueueWithItsChartsAndTheDoctorsFindings() {
    try (DelayQueue lonely = stage.builder().name("lonely").build()) {
      lonely.schedule("ready", Duration.ZERO);
      lonely.schedule("no key", Duration.ofHours(2));
      lonely.schedule(Message.of("a").withKey("a"), Duration.ofHours(2));
      lonely.schedule(Message.of("b").withKey("b"), Duration.ofHours(2));
      lonely.schedule(Message.of("c").withKey("c"), Duration.ofDays(3));
      stage.awaitListed("lonely", queue -> Long.valueOf(4).equals(queue.waiting().value()));

      site.open("").refreshUntil("#queues", "lonely 4 1 0 0 No consumer", "mail", "shop");
      browser.refreshUntil("#doctor .findings", "lonely:", "consume");

      browser.pressIn("lonely", "lonely");
      assertThat(browser.text("#due .stack:nth-of-type(1) .bars"))
          .isEqualTo("0 due 0 ≤1m 0 ≤10m 0 ≤1h 2 ≤6h 0 ≤1d 1 ≤7d 0 ≤30d 0 later");
      assertThat(browser.text("#due .stack:nth-of-type(2) .bars")).contains("3 ≤6h", "1 ≤7d");
      assertThat(browser.text("#outcomes")).contains("This needs history");
      lonely.admin().delete();
    }
  }

  @Test
  void marksTheBrokersCountsAsPacksAndNotThoseOfKeys() {
    try (DelayQueue packed = stage.builder().name("packed").packing().build()) {
      packed.schedule("ready", Duration.ZERO);
      IntStream.range(0, 300)
          .mapToObj(
              i -> packed.scheduleAsync(Message.of("m").withKey("k" + i), Duration.ofHours(2)))
          .toList()
          .forEach(CompletableFuture::join);
      long packs = packed.stats().waiting();
      stage.awaitListed("packed", queue -> Long.valueOf(packs).equals(queue.waiting().value()));

      site.open("").refreshUntil("#queues", "packed " + packs + " packs 1 pack 0 0");
      assertThat(browser.text("#packs")).contains("one or more messages");
      site.open("queue", "name", "packed")
          .refreshUntil("#due", "300 messages with a key", "All waiting packs");
      assertThat(browser.text(".tiles"))
          .contains("Waiting " + packs + " packs", "Ready 1 pack due");
      assertThat(site.open("queue", "name", "mail").text("main")).doesNotContain("pack");
      packed.admin().delete();
    }
  }

  @Test
  void countsSharedWaitQueuesOnce() {
    try (DelayClient client =
        DelayClient.builder().uri(stage.broker.uri()).name("shop-client").build()) {
      Map<String, DelayQueue> queues = new HashMap<>();
      for (String name : List.of("shop-a", "shop-b")) {
        queues.put(name, client.queue(DelayQueue.builder().name(name)));
        queues.get(name).schedule("waits", Duration.ofHours(2));
      }
      Fleet fleet =
          Fleet.ofApplication(() -> queues, new ConnectionFactory(), stage.broker.managementUri());
      try (Stage.Site own = stage.serve(fleet, same -> same)) {
        own.open("").refreshUntil(".tiles", "Waiting 2 not yet due");
        assertThat(browser.text("#queues")).contains("shop-a shared", "shop-b shared");
        assertThat(browser.pressIn("shop-a", "shop-a").text(".tiles"))
            .contains("2 with the others");
      }
      queues.values().forEach(queue -> queue.admin().delete());
    }
  }

  @Test
  void chartsOutcomesAndLateness() {
    try (App charted = new App("charted", stage.builder().history(Duration.ofDays(1)))) {
      charted.queue.schedule(Message.of("fine").withId("fine"), Duration.ZERO);
      charted.park("no", Message.of("bad").withHeader("retry", true));
      stage.awaitListed("charted", Fleet.Summary::hasHistory);

      site.open("queue", "name", "charted").press("24 h");

      browser.refreshUntil(".legend", "Handled 1 Snoozed 0 Retried 1 Parked 1");
      assertThat(browser.count("#outcomes rect")).isEqualTo(3);
      assertThat(browser.text("#lateness b").split(" ", -1))
          .satisfies(
              bars ->
                  assertThat(List.of(bars).stream().mapToInt(Integer::parseInt).sum())
                      .isEqualTo(3));
      charted.queue.admin().delete();
    }
  }

  @Test
  void pausesAndResumesAndLogsWhoDid() {
    site.open("queue", "name", "mail").press("Pause");
    try {
      assertThat(mail.queue.admin().isPaused()).isTrue();
      assertThat(browser.text(".head .badge")).contains("Paused");
      browser.press("Resume");
      assertThat(mail.queue.admin().isPaused()).isFalse();
    } finally {
      mail.queue.admin().resume();
    }
    assertThat(browser.text(".head .badge")).doesNotContain("Paused");
    assertThat(site.log())
        .hasSize(4)
        .allMatch(line -> line.startsWith("\"" + System.getProperty("user.name")))
        .anyMatch(line -> line.endsWith("asked to resume \"mail\": Resumed."));
  }

  @Test
  void lookingDeclaresNothingAndLeavesParkedMessagesInOrder() throws Exception {
    List<String> parked;
    try (App idle = new App("idle", stage.builder())) {
      idle.park("no", Message.of("1").withId("i1"), Message.of("2").withId("i2"));
      parked = idle.parkedIds();
    }
    stage.awaitListed("idle", any -> true);
    List<String> before = resourcesOfIdle();

    lookAtIdle(site);
    assertThat(resourcesOfIdle()).contains("idle.parked").isEqualTo(before);

    try (DelayQueue queue = stage.builder().name("idle").build();
        Stage.Site own =
            stage.serve(
                Fleet.ofApplication(
                    () -> Map.of("idle", queue),
                    new ConnectionFactory(),
                    stage.broker.managementUri()),
                same -> same)) {
      lookAtIdle(own);
      assertThat(resourcesOfIdle()).isEqualTo(before);
    }
    try (App idle = new App("idle", stage.builder())) {
      assertThat(idle.parkedIds()).isEqualTo(parked);
      idle.queue.admin().delete();
    }
  }

  private static void lookAtIdle(Stage.Site site) {
    site.open("queue", "name", "idle");
    site.open("search", "queue", "idle", "q", "any");
    site.open("message", "queue", "idle", "key", "any");
    site.open("history", "queue", "idle", "key", "any");
    site.open("recurring", "queue", "idle");
    site.open("parked", "queue", "idle").refreshUntil("tbody", "no 2 idle").press("no").press("i1");
    site.open("");
  }

  private List<String> resourcesOfIdle() throws Exception {
    String all =
        stage.manage("GET", "queues?columns=name", "")
            + stage.manage("GET", "exchanges?columns=name", "");
    return Pattern.compile("(?<=\"name\":\")(?!shop|mail)[^\"]+")
        .matcher(all)
        .results()
        .map(MatchResult::group)
        .sorted()
        .toList();
  }

  @Test
  void saysWhatNeedsTheManagementApi() {
    try (Stage.Site own =
        stage.serve(Fleet.ofApplication(() -> Map.of("mail", mail.queue)), same -> same)) {
      own.open("");
      assertThat(browser.text("#queues")).contains("mail").doesNotContain("shop");
      assertThat(browser.text(".tiles")).contains("needs the management API");
      assertThat(browser.text("#doctor"))
          .contains("needs the management API")
          .doesNotContain("No faults");
      assertThat(own.open("queue", "name", "shop").text()).contains("There is no such queue");
    }
  }

  @Test
  void saysWhatToDoWhenThereIsNothing() {
    try (Stage.Site empty = stage.serve(Fleet.ofApplication(Map::of), same -> same)) {
      assertThat(empty.open("").text()).contains("There are no delay queues yet");
      assertThat(empty.open("search").text()).contains("Type the start of a key");
      assertThat(empty.open("parked").text()).contains("Nothing is parked");
      assertThat(empty.open("recurring").text()).contains("Start a job with");
    }
  }

  @Test
  void saysThatTheBrokerIsDownAndComesBackByItself() {
    try (TcpProxy proxy = TcpProxy.to(stage.broker.port());
        DelayQueue queue = Stage.builderThrough(proxy).name("mail").build();
        Stage.Site own =
            stage.serve(Fleet.ofApplication(() -> Map.of("mail", queue)), same -> same)) {
      proxy.refuse();
      await().atMost(PATIENCE).until(() -> !queue.health().isHealthy());

      for (String page : List.of("", "search", "parked", "recurring")) {
        browser.driver.get(own.url(page));
        browser.until(() -> browser.text("h1").equals("The broker does not answer"));
        assertThat(browser.source()).doesNotContain("guest:guest");
      }

      proxy.accept();
      assertThat(browser.settle().text("h1")).isEqualTo("Recurring");
    }
  }

  @Test
  void answersWhileTheBrokerIsSilent() {
    try (TcpProxy proxy = TcpProxy.to(stage.broker.port());
        DelayQueue queue = Stage.builderThrough(proxy).name("mail").build();
        Stage.Site own =
            stage.serve(Fleet.ofApplication(() -> Map.of("mail", queue)), same -> same)) {
      proxy.holdReplies();
      browser.driver.get(own.url("search"));
      assertThat(browser.text()).contains("One moment");

      proxy.releaseReplies();
      assertThat(browser.settle().text("h1")).isEqualTo("Search");
    }
  }
}
