package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.context.ApplicationContext;
import org.springframework.web.util.HtmlUtils;

/** Somebody at an application's web server, who keeps cookies and follows no redirect. */
final class Visitor {
  private static final Pattern HIDDEN =
      Pattern.compile("<input[^>]* name=\"([^\"]*)\"[^>]* value=\"([^\"]*)\"");

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .cookieHandler(new CookieManager())
          .build();
  private final URI base;
  private final String[] headers;

  /** Pages are relative to the path, and the headers are names and values in turn. */
  Visitor(ApplicationContext app, String path, String... headers) {
    String port = app.getEnvironment().getProperty("local.server.port");
    this.base = URI.create("http://127.0.0.1:" + port + path);
    this.headers = headers;
  }

  HttpResponse<String> get(String page) throws IOException, InterruptedException {
    return send(request(page).build());
  }

  /** Loads a page until it has all these words, and returns it. */
  String sees(String page, String... words) {
    AtomicReference<String> html = new AtomicReference<>();
    Apps.eventually(
        () -> {
          html.set(get(page).body());
          assertThat(html.get()).contains(words);
        });
    return html.get();
  }

  /** Returns the fields that a page's form comes with. */
  Map<String, String> form(String page, String action) {
    String start = "action=\"" + action + "\"";
    String html = sees(page, start);
    int from = html.indexOf(start);
    Map<String, String> fields = new LinkedHashMap<>();
    Matcher field = HIDDEN.matcher(html.substring(from, html.indexOf("</form>", from)));
    while (field.find()) {
      fields.put(field.group(1), HtmlUtils.htmlUnescape(field.group(2)));
    }
    return fields;
  }

  HttpResponse<String> post(String action, Map<String, String> fields)
      throws IOException, InterruptedException {
    String form =
        fields.entrySet().stream()
            .map(field -> field.getKey() + "=" + URLEncoder.encode(field.getValue(), UTF_8))
            .collect(joining("&"));
    return send(
        request(action)
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(form))
            .build());
  }

  private HttpRequest.Builder request(String page) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(base.resolve(page)).timeout(Duration.ofSeconds(60));
    return headers.length == 0 ? request : request.headers(headers);
  }

  private HttpResponse<String> send(HttpRequest request) throws IOException, InterruptedException {
    return http.send(request, HttpResponse.BodyHandlers.ofString());
  }
}
