package dev.delayq.console;

import static dev.delayq.console.Stage.MARKUP;
import static dev.delayq.console.Stage.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.ConsumerHandle;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeysIT extends BrowserTests {
  private static final Duration LATER = Duration.ofHours(2);

  @Test
  void findsAKeyInAnyQueueAndShowsItsMessageAsText() {
    String key = "find" + MARKUP;
    shop.queue.schedule(
        Message.of("body" + MARKUP)
            .withKey(key)
            .withId("id" + MARKUP)
            .withHeader("name" + MARKUP, "value" + MARKUP)
            .withContentType("type" + MARKUP)
            .withRoutingKey("route" + MARKUP),
        LATER);
    mail.queue.schedule(Message.of("mail").withKey(key + "-mail"), LATER);

    site.open("search").type("q", " " + key + " ").press("Search");
    browser.refreshUntil("tbody", key + " shop Waiting", key + "-mail mail Waiting");

    browser.press(key).refreshUntil("#body", "body" + MARKUP);
    assertThat(browser.driver.getTitle()).startsWith(key);
    assertThat(browser.text("#body"))
        .contains("name" + MARKUP + " value" + MARKUP, "type" + MARKUP, "route" + MARKUP);
    assertThat(browser.text("#state")).contains("id" + MARKUP);
    browser.refreshUntil("#timeline", "Scheduled", "body" + MARKUP);

    site.open("message", "queue", "mail", "key", key + "-mail");
    assertThat(browser.text("#body")).contains("This needs history");
    assertThat(browser.text(".head")).contains("Cancel").doesNotContain("Run now", "Move");
  }

  @Test
  void pagesWhatItFinds() {
    IntStream.range(0, 30)
        .mapToObj(i -> mail.queue.scheduleAsync(Message.of("").withKey("page-" + i), LATER))
        .toList()
        .forEach(sent -> sent.join());

    site.open("search", "q", "page-").refreshUntil(".pager", "1–25 of 30");
    assertThat(browser.count("tbody tr")).isEqualTo(25);
    assertThat(browser.press("Next").count("tbody tr")).isEqualTo(5);
  }

  @Test
  void runsAMessageNowAndThenTellsThatItRan() {
    String key = "run" + MARKUP;
    shop.queue.schedule(Message.of("now").withKey(key).withId("run-1"), LATER);

    site.open("message", "queue", "shop", "key", key).refreshUntil("#body", "now").press("Run now");

    assertThat(shop.awaitRun("run-1").text()).isEqualTo("now");
    site.open("search", "q", key).press("History of this key").refreshUntil("#timeline", "Handled");
    site.open("search", "q", "run-1")
        .press("History of this id")
        .refreshUntil("#timeline", "Handled", key);
  }

  @Test
  void movesAMessageToATimeOrByADelay() {
    String key = "move" + MARKUP;
    shop.queue.schedule(Message.of("moved").withKey(key), LATER);
    LocalDate day = LocalDate.now(ZoneOffset.UTC).plusDays(3);

    site.open("message", "queue", "shop", "key", key).refreshUntil("#body", "moved").press("Move");
    browser.pick("time", day + "T09:30").type("zone", MARKUP).press("Move to this time");
    assertThat(browser.text("[role=alert]")).contains("There is no zone");
    assertThat(browser.find("[name=zone]").getDomProperty("value")).isEqualTo(MARKUP);

    browser.type("zone", "asia/tokyo").press("Move to this time");
    assertThat(dueAt(key)).isEqualTo(day.atTime(0, 30).toInstant(ZoneOffset.UTC));

    Instant before = Instant.now();
    browser.press("Move").type("amount", "1.5").pick("unit", "hours").press("Move to this delay");
    assertThat(dueAt(key)).isBetween(before.plusSeconds(5_399), Instant.now().plusSeconds(5_401));
  }

  private Instant dueAt(String key) {
    return shop.queue.find(key).orElseThrow().dueAt().orElseThrow();
  }

  @Test
  void cancelsOnlyOnceConfirmedAndOnlyWhatWasShown() {
    String key = "cancel" + MARKUP;
    mail.queue.schedule(Message.of("old").withKey(key), LATER);

    site.open("message", "queue", "mail", "key", key).press("Cancel");
    assertThat(browser.text()).contains("Cancel this message?", key);
    mail.queue.schedule(Message.of("new").withKey(key).withId("two\nlines"), LATER);
    browser.press("Cancel the message");
    assertThat(browser.text()).contains("Nothing was done", "scheduled again");
    assertThat(mail.queue.find(key)).isPresent();

    site.open("message", "queue", "mail", "key", key).press("Cancel").press("Cancel the message");
    assertThat(browser.text()).contains("Cancelled.", "This key has no message now");
    assertThat(mail.queue.find(key)).isEmpty();
  }

  @Test
  void runsPausesAndEndsAJob() {
    Recurrence daily =
        Recurrence.dailyAt(LocalTime.now(ZoneOffset.UTC).plusHours(6), ZoneOffset.UTC);
    ConsumerHandle job = shop.queue.recurring("nightly", daily, shop::handle);
    try (job) {
      site.open("recurring").refreshUntil("tbody", "nightly", "daily at", "None recorded");

      browser.pressIn("nightly", "Run now");
      shop.awaitRun("nightly");
      browser.refreshUntil("tbody", "Handled");

      browser.pressIn("nightly", "Pause").refreshUntil("tbody", "nightly Paused");
      await().atMost(PATIENCE).until(() -> !shop.queue.health().paused().isEmpty());
      browser.pressIn("nightly", "Resume");
      await().atMost(PATIENCE).until(() -> shop.queue.health().paused().isEmpty());

      browser.pressIn("nightly", "End");
      assertThat(shop.queue.find("delayq-job:nightly")).isPresent();
      browser.press("End the job");
      assertThat(shop.queue.find("delayq-job:nightly")).isEmpty();
    }
  }

  @Test
  void runsAndEndsASchedule() {
    String key = "report" + MARKUP;
    mail.queue.repeat(
        Message.of("").withKey(key).withId("report"), "cron" + MARKUP, ZoneId.of("Europe/Berlin"));

    site.open("recurring")
        .refreshUntil("tbody", key, "cron" + MARKUP, "Europe/Berlin", "Needs history");
    browser.pressIn(key, "Run now");
    assertThat(mail.awaitRun("report").key()).contains(key);

    browser.pressIn(key, "End").press("End the schedule");
    assertThat(mail.queue.find(key)).isEmpty();
    assertThat(browser.text()).doesNotContain(key);
  }
}
