package dev.delayq.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueue;
import dev.delayq.console.internal.text.Query;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import dev.delayq.inspect.Fleet;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.openqa.selenium.Cookie;

/** One broker, one browser and two applications, for all the tests. */
@SuppressWarnings("try") // JUnit closes it.
final class Stage implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  /** Would end an attribute, a text area, a title and a block of text, and then add elements. */
  static final String MARKUP =
      "\"'></textarea></title></pre><img class=injected src=x onerror=alert(1)>&amp;%2F+é";

  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Gives a test class the stage. */
  static final class Shared implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Stage.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .computeIfAbsent(Stage.class, any -> new Stage(), Stage.class);
    }
  }

  /** A console with its server, and the lines that it has logged. */
  record Site(Browser browser, Console console, ConsoleServer server, List<String> log)
      implements AutoCloseable {
    String url(String page, Object... fields) {
      return "http://127.0.0.1:" + server.port() + path() + Query.of(fields).link(page);
    }

    String path() {
      return server.link().getPath();
    }

    Browser open(String page, Object... fields) {
      return browser.open(url(page, fields));
    }

    /** Takes the secret without loading a page, which would set the doctor to work. */
    Site enter() {
      browser.driver.get(url("icon.svg"));
      browser
          .driver
          .manage()
          .addCookie(new Cookie("delayq-secret", secret(), path().replaceFirst("/$", "")));
      return this;
    }

    String secret() {
      return Query.parse(server.link().getRawQuery()).text("secret");
    }

    @Override
    public void close() {
      server.close();
      console.close();
    }
  }

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private RuntimeException failure;
  Browser browser;
  LocalNode broker;
  Fleet fleet;

  /** Keeps a history. */
  App shop;

  /** Keeps none. */
  App mail;

  /** Not for the resolver to call, which would turn a skip into a failure. */
  void start() {
    if (failure == null && opened.isEmpty()) {
      try {
        open();
      } catch (RuntimeException thrown) {
        failure = thrown;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private void open() {
    browser = own(Browser.start());
    broker =
        own(
            TestBrokers.privateNode()
                .management()
                .config("collect_statistics_interval", "1000")
                .start());
    fleet = own(Fleet.ofVirtualHost(broker.uri(), broker.managementUri()));
    shop = own(new App("shop", builder().history(Duration.ofDays(1))));
    mail = own(new App("mail", builder()));
    shop.queue.schedule("makes the history", Duration.ZERO);
    awaitListed("shop", Fleet.Summary::hasHistory);
    awaitListed("mail", any -> true);
  }

  DelayQueue.Builder builder() {
    return DelayQueue.builder().uri(broker.uri());
  }

  static DelayQueue.Builder builderThrough(TcpProxy proxy) {
    return DelayQueue.builder().uri("amqp://guest:guest@127.0.0.1:" + proxy.port());
  }

  /** Returns once the broker's statistics know the queue, and it is as wanted. */
  void awaitListed(String name, Predicate<Fleet.Summary> wanted) {
    Awaitility.await()
        .atMost(PATIENCE)
        .until(
            () ->
                fleet
                    .queue(name)
                    .filter(each -> each.browsing().safe() != null)
                    .filter(wanted)
                    .isPresent());
  }

  Site serve() {
    return serve(fleet, same -> same);
  }

  Site serve(Fleet shown, UnaryOperator<Console.Builder> options) {
    List<String> log = new CopyOnWriteArrayList<>();
    Console console = options.apply(Console.of(shown).actionLog(log::add)).build();
    return new Site(browser, console, ConsoleServer.start(console, 0), log).enter();
  }

  String manage(String method, String path, String json) throws IOException, InterruptedException {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(URI.create(broker.managementUri() + "/api/" + path))
                .timeout(PATIENCE)
                .header(
                    "Authorization",
                    "Basic " + Base64.getEncoder().encodeToString("guest:guest".getBytes(UTF_8)))
                .header("Content-Type", "application/json")
                .method(method, BodyPublishers.ofString(json))
                .build(),
            BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isLessThan(300);
    return response.body();
  }

  private <T extends AutoCloseable> T own(T resource) {
    opened.push(resource);
    return resource;
  }

  @Override
  public void close() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }
}
