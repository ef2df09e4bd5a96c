package dev.delayq.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ConsoleDemoIT {
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  private final HttpClient browser =
      HttpClient.newBuilder()
          .cookieHandler(new CookieManager())
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();

  @Test
  void itsLinkLeadsToPagesWithSomethingOnEachAndItLeavesNothingOnASharedBroker() {
    try (LocalNode node = TestBrokers.privateNode().management().start()) {
      try (ConsoleDemo demo = new ConsoleDemo(node, "try-")) {
        URI link = demo.start();

        shows(link, "try-order-timeouts", "try-webhooks", "try-reminders", "Examined");
        shows(link.resolve("search?q=customer-"), "/review-");
        shows(link.resolve("recurring"), "stock-count", "customer-7/weekly-report");
        shows(link.resolve("parked"), "Gone", "ConnectException", "HttpTimeoutException");
        shows(link.resolve("history?key=order-1001"), "Scheduled", "Cancelled");
        shows(link.resolve("history?key=order-1008/paid"), "Retried", "Handled");
      }
      assertThat(node.ctl("list_queues", "name")).doesNotContain("try-");
    }
  }

  private void shows(URI page, String... words) {
    HttpRequest request = HttpRequest.newBuilder(page).timeout(PATIENCE).build();
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(browser.send(request, HttpResponse.BodyHandlers.ofString()).body())
                    .contains(words));
  }
}
