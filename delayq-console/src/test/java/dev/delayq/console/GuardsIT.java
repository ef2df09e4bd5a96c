package dev.delayq.console;

import static dev.delayq.console.Stage.MARKUP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.delayq.Message;
import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import dev.delayq.console.internal.text.Query;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GuardsIT extends BrowserTests {
  private static final Duration LATER = Duration.ofHours(2);
  private static final String TOKEN = "0123456789abcdef0123456789abcdef";
  private static final List<String> ACTIONS =
      List.of(
          "pause",
          "resume",
          "cancel",
          "run-now",
          "move",
          "trigger",
          "pause-job",
          "resume-job",
          "end",
          "replay",
          "edit",
          "discard");

  private final List<HttpServer> servers = new ArrayList<>();

  @AfterEach
  void stopServers() {
    servers.forEach(server -> server.stop(0));
  }

  @Test
  void showsNothingWithoutTheSecretAndTakesItOutOfTheAddress() throws Exception {
    browser.forgetCookies();
    for (String page : List.of("", "parked", "search?q=", "?secret=" + TOKEN)) {
      assertThat(browser.open(site.url("").replace("./", page)).text())
          .contains("closed to you")
          .doesNotContain("shop");
    }
    assertThat(post(site, "pause", "delayq-form=" + TOKEN, TOKEN).statusCode()).isEqualTo(403);
    assertThat(site.log()).isEmpty();

    browser.open(site.server().link());
    assertThat(browser.driver.getCurrentUrl())
        .isEqualTo("http://127.0.0.1:" + site.server().port() + site.path());
    assertThat(browser.text("#queues")).contains("shop");
    assertThat(browser.source()).doesNotContain(site.secret());
    assertThat(browser.driver.manage().getCookies())
        .hasSize(2)
        .allMatch(cookie -> cookie.isHttpOnly() && "Lax".equals(cookie.getSameSite()));

    try (ConsoleServer second = ConsoleServer.start(site.console(), 0)) {
      assertThat(browser.open("http://127.0.0.1:" + second.port() + "/").text())
          .contains("closed to you");
      assertThat(browser.open(second.link()).text("h1")).isEqualTo("Overview");
      assertThat(site.open("search").text("h1")).isEqualTo("Search");
    }
  }

  @Test
  void refusesTheFormOfAnotherSite() throws Exception {
    String token =
        site.open("queue", "name", "mail").find("[name=delayq-form]").getDomAttribute("value");
    // Even one that knows the path and the token.
    String form =
        "<main><form method=post action='%s'><input name=delayq-form value=%s><input name=delayq-nonce value=1><input name=target value='queue=mail'><button>Win</button></form></main>"
            .formatted(site.url("pause"), token);
    List<String> received = new CopyOnWriteArrayList<>();
    String other =
        serve(
            exchange -> {
              received.addAll(exchange.getRequestHeaders().getOrDefault("Cookie", List.of()));
              send(
                  exchange,
                  new Response(200, Map.of("Content-Type", "text/html"), form.getBytes(UTF_8)));
            });

    browser.driver.get(other + "/");
    assertThat(received).as("the cookies that another port gets").isEmpty();
    assertThat(browser.press("Win").text()).contains("did not come from this console");

    // A browser that does not say where a form was.
    assertThat(post(site, "pause", cookies(site), "").statusCode()).isEqualTo(403);
    assertThat(post(site, "pause", cookies(site), token).statusCode()).isEqualTo(403);
    assertThat(site.open("pause", "target", "queue=mail", "delayq-form", token).text())
        .contains("no such page");
    assertThat(site.log()).isEmpty();
    assertThat(mail.queue.admin().isPaused()).isFalse();
    assertThat(post(site, "resume", cookies(site), TOKEN).statusCode()).isEqualTo(303);
  }

  @Test
  void readOnlyIsEnforcedOnTheServer() throws Exception {
    mail.queue.schedule(Message.of("").withKey("read-only"), LATER);
    try (Stage.Site readOnly = stage.serve(stage.fleet, Console.Builder::readOnly)) {
      assertThat(readOnly.open("queue", "name", "mail").count("form")).isZero();
      assertThat(readOnly.open("message", "queue", "mail", "key", "read-only").text())
          .contains("Waiting")
          .doesNotContain("Cancel");
      assertThat(readOnly.open("cancel", "queue", "mail", "key", "read-only").text())
          .contains("read-only for you");
      for (String action : ACTIONS) {
        assertThat(post(readOnly, action, cookies(readOnly), TOKEN).body())
            .contains("read-only for you");
      }
      assertThat(readOnly.log()).isEmpty();
    }
    assertThat(mail.queue.admin().isPaused()).isFalse();
  }

  @Test
  void hiddenBodiesAndHeadersAreOnNoPage() throws Exception {
    Message secret = Message.of("classified").withHeader("token", "classified");
    shop.queue.schedule(secret.withKey("hidden-waiting"), LATER);
    shop.park("hush", secret.withId("hidden-parked"));
    try (Stage.Site hiding = stage.serve(stage.fleet, Console.Builder::hideBodies)) {
      List<String> pages = new ArrayList<>();
      hiding
          .open("message", "queue", "shop", "key", "hidden-waiting")
          .refreshUntil("#timeline", "Scheduled");
      assertThat(browser.text("#body")).contains("hides bodies");
      pages.add(browser.source());
      pages.add(hiding.open("parked").refreshUntil("tbody", "hush").press("hush").source());
      pages.add(browser.press("hidden-parked").source());
      assertThat(browser.text()).contains("hides bodies").doesNotContain("Edit", "Download");
      pages.add(browser.press("Its history").refreshUntil("#timeline", "Parked").source());
      for (String page : List.of("edit", "body")) {
        pages.add(hiding.open(page, "queue", "shop", "id", "hidden-parked").source());
        assertThat(browser.text()).contains("Bodies are hidden");
      }
      assertThat(post(hiding, "edit", cookies(hiding), TOKEN).body()).contains("Bodies are hidden");
      assertThat(pages).noneMatch(page -> page.contains("classified"));
    } finally {
      shop.queue.admin().parked().discard(any -> true);
    }
  }

  @Test
  void worksBehindAProxyThatStripsAPrefixAndChangesTheHost() throws Exception {
    browser.forgetCookies();
    mail.queue.schedule(Message.of("").withKey("proxied"), LATER);
    List<String> strayed = new CopyOnWriteArrayList<>();
    String proxy =
        serve(
            exchange -> {
              String path = exchange.getRequestURI().toString();
              if (path.startsWith("/ops/dq/")) {
                send(
                    exchange, forward(exchange, site.path() + path.substring("/ops/dq/".length())));
              } else {
                strayed.add(path);
                send(exchange, new Response(404, Map.of(), new byte[0]));
              }
            });

    browser.open(proxy + "/ops/dq/?secret=" + site.secret());
    assertThat(browser.is("getComputedStyle(document.querySelector('main')).display === 'grid'"))
        .isTrue();
    browser.click(browser.find("nav a[href=search]")).type("q", "proxied").press("Search");
    browser
        .refreshUntil("tbody", "proxied")
        .press("proxied")
        .press("Cancel")
        .press("Cancel the message");

    assertThat(browser.driver.getCurrentUrl()).startsWith(proxy + "/ops/dq/message?");
    assertThat(mail.queue.find("proxied")).isEmpty();
    assertThat(strayed).isEmpty();
  }

  @Test
  void worksMountedInAHostWithTwoInstances() throws Exception {
    mail.queue.schedule(Message.of("").withKey("balanced"), LATER);
    List<String> posted = new CopyOnWriteArrayList<>();
    try (Stage.Site second = stage.serve()) {
      String host =
          serve(
              exchange -> {
                Map<String, String> headers = new HashMap<>();
                exchange
                    .getRequestHeaders()
                    .forEach((name, values) -> headers.put(name, values.get(0)));
                URI uri = exchange.getRequestURI();
                byte[] body = exchange.getRequestBody().readAllBytes();
                posted.add(new String(body, UTF_8));
                // One instance draws each form, and the other takes it.
                boolean acts = body.length > 0 || uri.getPath().endsWith("/task");
                Request request =
                    new Request(
                        exchange.getRequestMethod(),
                        "/admin/dq",
                        uri.getPath().substring("/admin/dq".length()),
                        Objects.toString(uri.getRawQuery(), ""),
                        headers,
                        body,
                        Map.of("_csrf", MARKUP));
                send(
                    exchange,
                    (acts ? second : site)
                        .console()
                        .handle(request, new Viewer("ann\n" + MARKUP, true, true)));
              });

      assertThat(browser.open(host + "/admin/dq").text(".who")).isEqualTo("ann " + MARKUP);
      browser.open(host + "/admin/dq/cancel?queue=mail&key=balanced").press("Cancel the message");

      assertThat(browser.text()).contains("Cancelled.");
      assertThat(mail.queue.find("balanced")).isEmpty();
      assertThat(posted).anyMatch(body -> Query.parse(body).text("_csrf").equals(MARKUP));
      assertThat(second.log()).hasSize(2).allMatch(line -> line.startsWith("\"ann\\n"));
    }
  }

  private static String cookies(Stage.Site site) {
    return "delayq-secret=%s; delayq-form=%s".formatted(site.secret(), TOKEN);
  }

  private static HttpResponse<String> post(
      Stage.Site to, String action, String cookies, String token)
      throws IOException, InterruptedException {
    String form =
        Query.of("delayq-form", token, "delayq-nonce", Secrets.next(), "target", "queue=mail")
            .toString();
    return Stage.HTTP.send(
        HttpRequest.newBuilder(URI.create(to.url(action)))
            .timeout(Stage.PATIENCE)
            .header("Cookie", cookies)
            .POST(BodyPublishers.ofString(form))
            .build(),
        BodyHandlers.ofString());
  }

  private Response forward(HttpExchange exchange, String path) throws IOException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + site.server().port() + path))
            .timeout(Stage.PATIENCE)
            .method(
                exchange.getRequestMethod(),
                BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
    for (String name : List.of("Cookie", "Origin", "Sec-Fetch-Site", "Content-Type")) {
      exchange
          .getRequestHeaders()
          .getOrDefault(name, List.of())
          .forEach(value -> request.header(name, value));
    }
    HttpResponse<byte[]> response =
        Stage.HTTP.sendAsync(request.build(), BodyHandlers.ofByteArray()).join();
    Map<String, String> headers = new HashMap<>();
    response.headers().map().forEach((name, values) -> headers.put(name, values.get(0)));
    return new Response(response.statusCode(), headers, response.body());
  }

  private String serve(HttpHandler handler) throws IOException {
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    servers.add(server);
    server.createContext("/", handler);
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static void send(HttpExchange exchange, Response response) throws IOException {
    try (exchange) {
      response.headers().forEach(exchange.getResponseHeaders()::set);
      exchange.sendResponseHeaders(
          response.status(), response.body().length == 0 ? -1 : response.body().length);
      exchange.getResponseBody().write(response.body());
    }
  }
}
