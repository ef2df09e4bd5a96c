package dev.delayq.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.Message;
import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import dev.delayq.console.internal.text.Query;
import dev.delayq.inspect.Fleet;
import dev.delayq.testkit.InMemoryBroker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Forms that are sent twice or late, and pages whose answers are slow or fail. */
class FormsTest {
  private static final Duration LATER = Duration.ofHours(2);
  private static final String MESSAGE = "message?queue=shop&key=k";
  private static final Pattern HIDDEN = Pattern.compile("name=\"([^\"]+)\" value=\"([^\"]*)\"");

  private final InMemoryBroker broker = new InMemoryBroker(Instant.now());
  private final App shop = app("shop");
  private final App mail = app("mail");
  private final WatchedFleet fleet =
      new WatchedFleet(Fleet.ofApplication(() -> Map.of("shop", shop.queue, "mail", mail.queue)));
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final Console console = Console.of(fleet).actionLog(log::add).build();
  private final CompletableFuture<Void> release =
      new CompletableFuture<Void>().orTimeout(60, SECONDS);

  private boolean mayAct = true;

  private App app(String name) {
    return new App(
        name, broker.connect(DelayQueue.builder().name(name).history(Duration.ofDays(1))));
  }

  @AfterEach
  void close() {
    release.complete(null);
    console.close();
    shop.close();
    mail.close();
  }

  @Test
  void aFormThatIsSentTwiceActsOnceAndTheNextFormActsAgain() {
    Query form = form("queue?name=shop", "pause");

    sees(post("pause", form), "Paused.");
    shop.queue.admin().resume();
    sees(post("pause", form), "Paused.");
    assertThat(shop.queue.admin().isPaused()).isFalse();
    assertThat(log).hasSize(2);

    sees(post("pause", form("queue?name=shop&" + fresh(), "pause")), "Paused.");
    assertThat(shop.queue.admin().isPaused()).isTrue();
  }

  @Test
  void aFailureIsShownAfterARedirectAndIsNotTriedAgain() {
    fleet.beforeAct = FormsTest::fail;
    Query form = form("queue?name=shop", "pause");

    String next = post("pause", form);
    sees(next, "shop is down");
    assertThat(post("pause", form)).isEqualTo(next);
    assertThat(log).hasSize(2);
  }

  @Test
  void leavesAloneAMessageThatTookTheSameIdWhileTheActionBegan() {
    Message message = Message.of("").withKey("k").withId("same");
    shop.queue.schedule(message, LATER);
    fleet.beforeAct = queue -> shop.queue.schedule(message, LATER.plusHours(1));

    sees(post("cancel", form("cancel?queue=shop&key=k", "cancel")), "Nothing was done");
    assertThat(shop.queue.find("k")).isPresent();
  }

  @Test
  void saysThatAMessageIsDueTooSoonToBeRunNow() {
    shop.queue.schedule(Message.of("").withKey("k"), Duration.ofSeconds(3));

    sees(post("run-now", form(MESSAGE, "run-now")), "within 5 seconds");
  }

  @Test
  void onlyAFormAgreesToAReadingAndOnlyToOne() {
    park(shop, Message.of("").withId("a"));
    String link = "queue=shop&id=a&look=" + Instant.now().toEpochMilli() + "&" + fresh();

    Query all = form("parked?" + link, "look");
    Query one = form("parked-message?" + link, "look");
    assertThat(send("POST", "look", all.with("delayq-form", "forged")).status()).isEqualTo(403);
    assertThat(fleet.looks).hasValue(0);

    for (int i = 0; i < 2; i++) {
      sees(post("look", all), "<b>1</b>");
      sees(post("look", one), "Parked after");
    }
    assertThat(fleet.looks).hasValue(2);
  }

  @Test
  void somebodyWhoMayOnlyLookCannotAgreeToAReading() {
    park(shop, Message.of("").withId("a"));
    Query form = form("parked", "look");
    mayAct = false;

    assertThat(send("POST", "look", form).status()).isEqualTo(403);
    assertThat(sees("parked", "the right to act")).doesNotContain("Read them now");
    assertThat(fleet.looks).hasValue(0);
  }

  @Test
  void aReadingThatFailedIsNotRepeatedUnasked() {
    park(shop, Message.of("").withId("a"));
    fleet.beforeLook = FormsTest::fail;

    String next = post("look", form("parked-message?queue=shop&id=a", "look"));
    assertThat(sees(next, "shop is down")).contains("Read it now").doesNotContain("http-equiv");
    sees(next + "&" + fresh(), "shop is down");
    assertThat(fleet.looks).hasValue(1);
  }

  @Test
  void aKeyLeadsToItsLatestParkedMessage() {
    park(shop, Message.of("the old body").withKey("k").withId("same"));
    shop.forgetParked();
    park(shop, Message.of("the new body").withKey("k").withId("same"));

    sees(post("look", form("parked-message?queue=shop&key=k&id=same", "look")), "the new body");
  }

  @Test
  void aMistypedEditCostsNeitherAPassNorWhatWasTyped() {
    park(shop, Message.of(new byte[] {0}).withId("a"));
    String edit = post("look", form("edit?queue=shop&id=a", "look"));

    Response refused = send("POST", "edit", form(edit, "edit").plus("body", "AA!typo"));
    assertThat(new String(refused.body(), UTF_8)).contains("not Base64", "AA!typo</textarea>");
    assertThat(log).isEmpty();
  }

  @Test
  void aGroupActionThatFailsSaysWhatItDidAndLeavesTheOthersTheirView() {
    park(mail, Message.of(""));
    park(mail, Message.of(""));
    park(shop, Message.of(""));
    String page = sees(post("look", form("parked", "look")), "<b>3</b>");
    String ask =
        Pattern.compile("discard-group\\?[^\"]+")
            .matcher(page)
            .results()
            .findAny()
            .orElseThrow()
            .group();
    fleet.beforeAct =
        queue -> {
          if (queue.equals("shop")) {
            fail(queue);
          }
        };

    sees(post("discard", form(ask, "discard")), "had discarded 2 messages");
    assertThat(log.get(1)).contains("took nothing from shop", "had discarded 2 messages");
    assertThat(sees("parked", "<b>1</b>")).doesNotContain("is down");
  }

  @Test
  void anInstanceThatHasNotCountedShowsTheCountWhileAnActionIsUnderWay() {
    park(shop, Message.of("").withId("a"));
    Instant at = broker.parked().get(0).parkedAt();
    Query form =
        Query.of(
            "delayq-form",
            "0".repeat(32),
            "delayq-nonce",
            1,
            "target",
            Query.of("queue", "shop", "id", "a", "at", at));
    fleet.beforeAct = queue -> release.join();

    sees(post("discard", form), "Under way");
    sees("queue?name=shop", "queue=shop\">1</a>");
  }

  @Test
  void whatCouldNotBeReadIsNotShownAsFineOrAsNothing() {
    shop.queue.schedule(Message.of("").withKey("k"), LATER);
    mail.queue.schedule(Message.of("").withKey("k"), LATER);
    fleet.beforeLook = FormsTest::fail;

    assertThat(sees("search?q=k", "shop is down")).doesNotContain("No pending key");
    assertThat(sees("recurring", "shop is down")).doesNotContain("Nothing repeats");
    assertThat(sees("history?key=k", "shop is down")).doesNotContain("Nothing in this time");
  }

  @Test
  void aQueueIsNotGreenWhileItsLatenessIsUnknown() {
    fleet.hasBacklog = true;
    fleet.beforeLook = FormsTest::fail;

    assertThat(sees("queue?name=shop", "Lateness unknown")).doesNotContain("badge good");
    fleet.beforeLook = queue -> {};
    sees("queue?name=shop&" + fresh(), "badge good");
  }

  @Test
  void aSearchOfAllHistoriesNamesTheQueuesThatHaveNone() {
    DelayQueue plain = broker.connect(DelayQueue.builder().name("plain"));
    try (Console both = Console.of(() -> Map.of("shop", shop.queue, "plain", plain)).build()) {
      Console.Request request =
          new Console.Request("GET", "", "/history", "key=k", Map.of(), new byte[0], Map.of());

      await()
          .untilAsserted(
              () ->
                  assertThat(
                          new String(
                              both.handle(request, new Console.Viewer("ann", true, false)).body(),
                              UTF_8))
                      .contains("for lack of a history: plain"));
    }
  }

  @Test
  void aFilterCanBeTypedInOnlyOnAPageThatHoldsStill() {
    shop.queue.schedule(Message.of("").withKey("k"), LATER);
    fleet.beforeLook = queue -> release.join();

    assertThat(sees("search?q=k", "Change the search"))
        .contains("http-equiv", "disabled", "search?q=k&amp;still=1");
    assertThat(sees("search?q=k&still=1", "<form")).doesNotContain("http-equiv", "disabled");
  }

  private static void fail(String queue) {
    throw new DelayQueueException(DelayQueueException.Reason.UNREACHABLE, queue + " is down", null);
  }

  private static String fresh() {
    return "fresh=" + Instant.now().toEpochMilli();
  }

  private void park(App app, Message message) {
    app.queue.schedule(App.failing(message, "broken"), Duration.ZERO);
    broker.advance(Duration.ofSeconds(1));
  }

  private Query form(String link, String action) {
    String start = "action=\"" + action + "\"";
    String page = sees(link, start);
    int from = page.indexOf(start);
    Matcher field = HIDDEN.matcher(page.substring(from, page.indexOf("</form>", from)));
    Query form = Query.of();
    while (field.find()) {
      form = form.plus(field.group(1), field.group(2).replace("&amp;", "&"));
    }
    return form;
  }

  /** Returns where it leads. */
  private String post(String action, Query form) {
    Response response = send("POST", action, form);
    assertThat(response.status()).as(new String(response.body(), UTF_8)).isEqualTo(303);
    return response.headers().get("Location");
  }

  private String sees(String link, String text) {
    return await()
        .pollDelay(Duration.ZERO)
        .atMost(Stage.PATIENCE)
        .until(() -> get(link), page -> page.contains(text));
  }

  private String get(String link) {
    Response response = send("GET", link, Query.of());
    return response.status() == 303
        ? get(response.headers().get("Location"))
        : new String(response.body(), UTF_8);
  }

  private Response send(String method, String link, Query form) {
    String[] parts = (link + "?").split("\\?", -1);
    Map<String, String> cookie = Map.of("Cookie", "delayq-form=" + "0".repeat(32));
    return console.handle(
        new Request(
            method,
            "",
            "/" + parts[0],
            parts[1],
            cookie,
            form.toString().getBytes(UTF_8),
            Map.of()),
        new Viewer("ann", true, mayAct));
  }
}
