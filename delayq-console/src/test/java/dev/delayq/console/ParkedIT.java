package dev.delayq.console;

import static dev.delayq.console.Stage.MARKUP;
import static dev.delayq.console.Stage.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Viewer;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.inspect.Fleet;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class ParkedIT extends BrowserTests {
  @AfterEach
  void empty() {
    if (site != null) {
      site.console().close();
      Stream.of(shop, mail).forEach(app -> app.queue.admin().parked().discard(any -> true));
    }
  }

  private static List<Message> many(String prefix, int count, String error) {
    return IntStream.range(0, count)
        .mapToObj(i -> App.failing(Message.of("body " + i).withId(prefix + i), error + " " + i))
        .toList();
  }

  private Browser openMessage(String error, String label) {
    return site.open("parked").refreshUntil("tbody", error).press(error).press(label);
  }

  @Test
  void showsAMessageInFullAndReplaysIt() {
    String id = "id\n" + MARKUP;
    shop.park(
        "error" + MARKUP,
        Message.of("body" + MARKUP)
            .withId(id)
            .withKey("parked" + MARKUP)
            .withHeader("retry", "value" + MARKUP));

    openMessage("error" + MARKUP, "parked" + MARKUP);
    assertThat(browser.text("#error")).contains("error" + MARKUP, "after 2 attempts");
    assertThat(browser.text("#body")).contains("body" + MARKUP, "retry value" + MARKUP);
    browser.press("Its history").refreshUntil(".timeline", "Parked", "Retried", "error" + MARKUP);

    site.open("message", "queue", "shop", "key", "parked" + MARKUP)
        .press("Open the parked message");
    browser.press("Replay");

    assertThat(browser.text()).contains("Replayed 1 message.");
    assertThat(shop.awaitRun(id).text()).isEqualTo("body" + MARKUP);
    assertThat(shop.parkedIds()).isEmpty();
    assertThat(site.log()).hasSize(2).noneMatch(line -> line.contains("\n"));
  }

  @Test
  void discardsOneMessageOnceConfirmed() {
    mail.park("twins", Message.of("a").withId("twin-a"), Message.of("b").withId("twin-b"));

    openMessage("twins", "twin-a").press("Discard");
    assertThat(browser.text()).contains("Discard this message?", "twin-a");
    browser.press("Discard the message");

    assertThat(browser.text()).contains("Discarded 1 message.", "twins 1 mail");
    assertThat(mail.parkedIds()).containsExactly("twin-b");
  }

  @Test
  void editingKeepsLineEndsAndTheCharset() {
    mail.park(
        "edit",
        Message.of("\n" + MARKUP + "\n").withId("unix"),
        Message.of("é\r\nb").withContentType("text/plain; charset=ISO-8859-1").withId("dos"));

    openMessage("edit", "unix").press("Edit and replay").find("textarea").sendKeys("one\ntwo");
    browser.press("Replay with this body");
    assertThat(mail.awaitRun("unix").body())
        .isEqualTo(("\n" + MARKUP + "\none\ntwo").getBytes(UTF_8));

    openMessage("edit", "dos").press("Edit and replay").find("textarea").sendKeys("\nü€");
    browser.press("Replay with this body");
    assertThat(browser.text("[role=alert]")).contains("ISO-8859-1");
    browser.find("textarea").sendKeys(Keys.BACK_SPACE);
    browser.press("Replay with this body");
    assertThat(mail.awaitRun("dos").body()).isEqualTo("é\r\nb\r\nü".getBytes(ISO_8859_1));
  }

  @Test
  void showsDownloadsAndEditsABinaryBody() {
    byte[] body = {0, (byte) 0xff, '\r'};
    mail.park("binary", Message.of(body).withId("bytes"));

    openMessage("binary", "bytes");
    assertThat(browser.text("#body")).contains("00 ff 0d", "3 bytes, not plain text");
    String query =
        browser.find("a[href^=body]").getDomAttribute("href").substring("body?".length());
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertThat(get("/body", query, "ann").body()).isEqualTo(body));

    browser.press("Edit and replay").find("textarea").sendKeys("AQ==");
    browser.press("Replay with this body");
    assertThat(mail.awaitRun("bytes").body()).containsExactly(0, 0xff, '\r', 1);
  }

  @Test
  void showsAForeignMessageThatDelayqWouldNotSend() throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(stage.broker.uri());
    try (Connection connection = factory.newConnection()) {
      var large =
          new BasicProperties.Builder()
              .messageId("foreign")
              .headers(Map.of("large", "x".repeat(70_000)));
      connection
          .createChannel()
          .basicPublish("", "mail.parked", large.build(), "its body".getBytes(UTF_8));
      await().atMost(PATIENCE).until(() -> mail.parkedIds().contains("foreign"));
    }

    openMessage("no reason was recorded", "foreign");
    assertThat(browser.text("#body"))
        .contains("its body", "headers and properties cannot be shown");
    browser.press("Discard").press("Discard the message");
    assertThat(mail.parkedIds()).isEmpty();
  }

  @Test
  void replaysAGroupAcrossQueuesButNotWhatWasParkedSince() {
    shop.park(many("s", 30, "timeout of order"));
    mail.park(many("m", 5, "timeout of order"));
    mail.park("another error", Message.of("").withId("other"));
    shop.park("timeout of order 99", Message.of("").withId("cancelled").withKey("moved-on"));
    shop.queue.cancel("moved-on");

    site.open("parked")
        .refreshUntil("tbody", "timeout of order * 36 mail, shop", "another error 1");
    browser.press("timeout of order *");
    assertThat(browser.press("Next").count("tbody tr")).isEqualTo(11);
    browser.press("Replay all");
    mail.park("timeout of order 100", Message.of("").withId("since"));
    browser.press("Replay 36 messages");

    assertThat(browser.text()).contains("Replayed 35 of 36 messages", "key was cancelled");
    shop.awaitRun("s29");
    mail.awaitRun("m4");
    assertThat(mail.parkedIds()).containsExactly("other", "since");
    assertThat(shop.parkedIds()).containsExactly("cancelled");
    browser.press("timeout of order *").press("moved-on");
    assertThat(browser.text()).contains("Cancelled.", "cannot be replayed");
  }

  @Test
  void twoViewersSeeEveryMessageAndTheTrueCount() {
    mail.park(many("v", 300, "flood"));
    stage.awaitListed("mail", queue -> Long.valueOf(300).equals(queue.parked().value()));

    // Each asks for a pass of their own, while the others look at the count.
    List<CompletableFuture<Void>> viewers =
        Stream.of("ann", "bob")
            .map(
                name ->
                    CompletableFuture.runAsync(
                        () -> lookRepeatedly(name), work -> new Thread(work).start()))
            .toList();
    viewers.forEach(CompletableFuture::join);

    // One that the snapshot has no room for takes a pass.
    site.open("parked").press("flood *");
    browser.open(browser.driver.getCurrentUrl() + "&page=12").click(browser.find("tbody a"));
    assertThat(browser.text("#body")).containsPattern("body \\d+");
    assertThat(mail.parkedIds()).hasSize(300);
  }

  @Test
  void twoViewersShareOnePassAndSeeItsProgress() {
    mail.park(many("p", 3, "shared"));
    stage.awaitListed("mail", queue -> Long.valueOf(3).equals(queue.parked().value()));
    CompletableFuture<Void> release = new CompletableFuture<Void>().orTimeout(60, SECONDS);
    WatchedFleet fleet = new WatchedFleet(stage.fleet);
    fleet.beforeLook = queue -> release.join();
    site.close();
    site = stage.serve(fleet, same -> same);

    List.of("ann", "bob")
        .forEach(viewer -> awaitParked(viewer, "Reading the parked messages of mail"));
    release.complete(null);

    List.of("ann", "bob").forEach(viewer -> awaitParked(viewer, "<b>3</b>"));
    assertThat(fleet.looks).hasValue(1);
  }

  private void awaitParked(String viewer, String text) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(new String(get("/parked", "queue=mail", viewer).body(), UTF_8))
                    .contains(text));
  }

  @Test
  void discardsAGroupWithProgress() {
    mail.park(many("d", 20, "slow"));
    try (TcpProxy proxy = TcpProxy.to(stage.broker.port());
        DelayQueue queue = Stage.builderThrough(proxy).name("mail").build();
        Stage.Site own =
            stage.serve(
                Fleet.ofApplication(
                    () -> Map.of("mail", queue),
                    new ConnectionFactory(),
                    stage.broker.managementUri()),
                same -> same)) {
      own.open("parked").refreshUntil("tbody", "slow * 20").press("Discard all");
      assertThat(browser.text()).contains("Discard 20 messages?", "cannot be undone");

      proxy.holdReplies();
      browser.find("main button").click();
      browser.until(() -> browser.text("h1").equals("Under way") && browser.count("progress") == 1);
      proxy.releaseReplies();

      assertThat(browser.settle().text()).contains("Discarded 20 messages.");
      assertThat(browser.count("tbody tr")).isZero();
    }
    assertThat(mail.parkedIds()).isEmpty();
  }

  private void lookRepeatedly(String viewer) {
    for (int i = 0; i < 3; i++) {
      String query = "queue=mail&fresh=" + Instant.now().toEpochMilli();
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                String queue = new String(get("/queue", "name=mail", viewer).body(), UTF_8);
                if (queue.contains("given up on")) {
                  assertThat(queue).contains("queue=mail\">300</a>");
                }
                String parked = new String(get("/parked", query, viewer).body(), UTF_8);
                if (parked.contains("flood")) {
                  assertThat(parked).contains("<b>300</b>").doesNotContain("than shown");
                }
                return parked.contains("flood") && !parked.contains("http-equiv");
              });
    }
  }

  private Console.Response get(String path, String query, String viewer) {
    return site.console()
        .handle(
            new Request("GET", "", path, query, Map.of(), new byte[0], Map.of()),
            new Viewer(viewer, true, false));
  }

  @Test
  void saysWhenAnotherProcessHoldsMessages() {
    CompletableFuture<Boolean> holding = new CompletableFuture<>();
    CompletableFuture<Boolean> release = new CompletableFuture<Boolean>().orTimeout(60, SECONDS);
    // A queue of its own: just after an action, the count leaves out what is held.
    try (App held = new App("held", stage.builder())) {
      held.park(many("h", 20, "held"));
      CompletableFuture<?> other =
          CompletableFuture.runAsync(
              () ->
                  held.queue
                      .admin()
                      .parked()
                      .peek(any -> holding.complete(true) && release.join(), 1));
      try {
        holding.orTimeout(60, SECONDS).join();
        stage.awaitListed("held", queue -> Long.valueOf(20).equals(queue.parked().value()));

        site.open("parked", "queue", "held");
        assertThat(browser.text())
            .contains("held * 19", "1 more parked message than shown", "another process");
      } finally {
        release.complete(true);
        other.join();
      }
      assertThat(browser.press("Look again").text())
          .contains("held * 20")
          .doesNotContain("than shown");
      held.queue.admin().delete();
    }
  }

  @Test
  void leavesAloneWhatALookCouldDrop() throws Exception {
    stage.manage(
        "PUT",
        "policies/%2F/limit",
        "{\"pattern\":\"^limited.parked$\",\"definition\":{\"delivery-limit\":1}}");
    try (App limited = new App("limited", stage.builder())) {
      limited.queue.schedule(
          App.failing(Message.of("").withId("fragile"), "fragile"), Duration.ZERO);
      stage.awaitListed(
          "limited",
          queue ->
              Boolean.FALSE.equals(queue.browsing().safe())
                  && Long.valueOf(1).equals(queue.parked().value()));

      for (int i = 0; i < 3; i++) {
        site.open("parked", "fresh", Instant.now());
        assertThat(browser.text())
            .contains("left alone", "delivery limit of 1")
            .doesNotContain("fragile");
      }
      site.open("parked-message", "queue", "limited", "id", "fragile");
      assertThat(browser.text()).contains("left alone");

      assertThat(limited.parkedIds()).containsExactly("fragile");
      limited.queue.admin().delete();
    }
  }

  @Test
  void readsOnlyWhenAskedIfItCannotTellThatItIsSafe() {
    mail.park("doubtful", Message.of("").withId("doubtful-1"));
    await().atMost(PATIENCE).until(() -> mail.queue.backlog().orElseThrow().parked() == 1);
    try (Stage.Site own =
        stage.serve(Fleet.ofApplication(() -> Map.of("mail", mail.queue)), same -> same)) {
      own.open("parked").press("Refresh");
      assertThat(browser.text()).contains("1 parked message in mail", "needs the management API");
      assertThat(browser.count("tbody tr")).isZero();

      browser.press("Read them now").press("doubtful").press("doubtful-1");
      assertThat(browser.text("#error")).contains("doubtful");

      own.open("parked-message", "queue", "mail", "id", "doubtful-1").press("Read it now");
      assertThat(browser.text("#error")).contains("doubtful");
    }
  }
}
