package dev.delayq.demo;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.Recurrence;
import dev.delayq.RetryPolicy;
import dev.delayq.examples.CronUtils;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;

/** The application: orders that time out, webhooks that fail in several ways, and reminders. */
final class Shop {
  /** No request is made. {@link #deliver} plays each partner's server. */
  static final List<String> PARTNERS = List.of("steady", "flaky", "down", "slow", "gone");

  private final DelayQueue orders;
  private final DelayQueue webhooks;
  private final DelayQueue reminders;
  private final DelayQueue reports;

  Shop(DelayClient client, String prefix) {
    orders = open(client, prefix + "order-timeouts");
    webhooks = open(client, prefix + "webhooks");
    reminders = open(client, prefix + "reminders");
    reports = open(client, prefix + "reports");
  }

  void start() {
    orders.consume(timeout -> {});
    reminders.consume(reminder -> {});
    reports.consume(report -> {});
    webhooks
        .consumer()
        .retry(RetryPolicy.exponential(ofSeconds(1), ofSeconds(4)).maxAttempts(3))
        .start(Shop::deliver);
    reports.recurring("stock-count", Recurrence.every(ofSeconds(15)), run -> {});
    reports.repeat(
        json("customer-7/weekly-report", "{\"customer\": 7, \"format\": \"pdf\"}"),
        "0 0 6 * * MON",
        ZoneId.of("Europe/Berlin"));
  }

  void place(int order, int customer, Duration timeToPay) {
    String body = "{\"order\": %d, \"customer\": %d}".formatted(order, customer);
    orders.schedule(json("order-" + order, body), timeToPay);
  }

  void pay(int order, String partner) {
    orders.cancel("order-" + order);
    String body =
        "{\"event\": \"order.paid\", \"order\": %d, \"url\": \"https://%s.example/hook\"}";
    webhooks.schedule(
        json("order-" + order + "/paid", body.formatted(order, partner)), Duration.ZERO);
  }

  void remind(int order, int customer, int hours) {
    String body = "{\"to\": \"customer-%d@example.com\", \"text\": \"How was order %d?\"}";
    reminders.schedule(
        json("customer-%d/review-%d".formatted(customer, order), body.formatted(customer, order)),
        ofHours(hours));
  }

  /** A parked webhook goes through once it has been edited to name another partner. */
  private static void deliver(Delivery hook) throws IOException {
    String body = hook.text();
    if (body.contains("//gone.")) {
      hook.park("the partner answered 410 Gone");
    } else if (body.contains("//down.")) {
      throw new ConnectException("Connection refused: down.example:443");
    } else if (body.contains("//slow.")) {
      throw new HttpTimeoutException("slow.example gave no answer in 10 s");
    } else if (body.contains("//flaky.") && hook.attempt() < 3) {
      throw new IOException("the partner answered 503 Service Unavailable");
    }
  }

  /** With wait queues of its own, a queue can count all its waiting messages. */
  private static DelayQueue open(DelayClient client, String name) {
    return client.queue(
        name, queue -> queue.history(ofDays(7)).ownWaitQueues().cronParser(CronUtils::parse));
  }

  private static Message json(String key, String body) {
    return Message.of(body).withContentType("application/json").withKey(key);
  }
}
