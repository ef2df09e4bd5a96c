package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import java.io.IOException;
import java.net.CookieManager;
import java.net.HttpCookie;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console, from the shaded jar. Its pages have their own tests. */
class ConsoleCommandIT extends BrokerTestBase {
  @TempDir Path folder;

  private final CookieManager cookies = new CookieManager();
  private final HttpClient browser =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .cookieHandler(cookies)
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();
  private Process process;

  @AfterEach
  void stop() {
    if (process != null) {
      process.destroyForcibly();
    }
  }

  @Test
  void servesWhoeverHasTheLinkAndLogsWhatTheyDo() throws Exception {
    DelayQueue application = withAMessage();
    URI link = URI.create(start().strip());

    assertThat(link.getHost()).isEqualTo("127.0.0.1");
    assertThat(send(HttpRequest.newBuilder(link.resolve("./"))).statusCode()).isEqualTo(403);
    awaitPage(link, "orders");
    awaitPage(link.resolve("message?queue=orders&key=k"), "the-body");
    pause(link);

    await().atMost(VirtualHost.TIMEOUT).until(application.admin()::isPaused);
    assertThat(read("err"))
        .contains(vhost.name, System.getProperty("user.name"), "asked to pause")
        .doesNotContain("SLF4J", "guest:guest", link.getQuery());
    process.destroy();
    assertThat(process.waitFor(VirtualHost.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void canBeReadOnlyAndHideBodies() throws Exception {
    DelayQueue application = withAMessage();
    URI link =
        URI.create(
            Run.parse(start("--read-only", "--hide-bodies", "--json")).required("link").asText());

    awaitPage(link, "orders");
    assertThat(awaitPage(link.resolve("message?queue=orders&key=k"), "the-id"))
        .doesNotContain("the-body");
    assertThat(pause(link).statusCode()).isEqualTo(403);
    assertThat(application.admin().isPaused()).isFalse();
  }

  @Test
  void saysWhyItCannotStart() throws Exception {
    try (ServerSocket taken =
        new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
      Run run = vhost.run("console --port " + taken.getLocalPort()).exits(1);
      assertThat(run.err()).contains(":" + taken.getLocalPort(), "another --port").hasLineCount(1);
    }
    String stranger = Nodes.shared().managementUri().replace("//", "//nobody:hunter2@");
    Run refused = vhost.run("console --management-uri " + stranger).exits(5);
    assertThat(refused.out()).isEmpty();
    assertThat(refused.err()).contains("refused user").doesNotContain("hunter2");
  }

  private DelayQueue withAMessage() {
    DelayQueue application = vhost.client(on -> on.history(Duration.ofDays(1)));
    application.schedule(Message.of("the-body").withKey("k").withId("the-id"), Duration.ofHours(1));
    await()
        .atMost(VirtualHost.TIMEOUT)
        .until(() -> application.admin().history().message("k").isPresent());
    return application;
  }

  /** Returns the line that it prints. */
  private String start(String... flags) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>(List.of(java, "-jar", "target/delayq.jar", "console"));
    command.addAll(List.of(flags));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectOutput(folder.resolve("out").toFile())
            .redirectError(folder.resolve("err").toFile());
    builder.environment().putAll(vhost.environment);
    process = builder.start();
    await()
        .atMost(VirtualHost.TIMEOUT)
        .until(() -> read("out").endsWith("\n") || !process.isAlive());
    assertThat(process.isAlive()).as("it runs: %s", read("err")).isTrue();
    return read("out");
  }

  private String awaitPage(URI page, String text) {
    return await()
        .atMost(VirtualHost.TIMEOUT)
        .until(() -> send(HttpRequest.newBuilder(page)).body(), body -> body.contains(text));
  }

  private HttpResponse<String> pause(URI link) throws Exception {
    String token =
        cookies.getCookieStore().getCookies().stream()
            .filter(cookie -> cookie.getName().equals("delayq-form"))
            .map(HttpCookie::getValue)
            .findAny()
            .orElseThrow();
    String form =
        "delayq-form="
            + token
            + "&delayq-nonce=1&target="
            + URLEncoder.encode("queue=orders", UTF_8);
    return send(
        HttpRequest.newBuilder(link.resolve("pause"))
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(form)));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return browser.send(
        request.timeout(VirtualHost.TIMEOUT).build(), HttpResponse.BodyHandlers.ofString());
  }

  private String read(String file) throws IOException {
    return Files.readString(folder.resolve(file));
  }
}
