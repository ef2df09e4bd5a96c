package dev.delayq.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import dev.delayq.testkit.InMemoryBroker;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsoleTest {
  private static final Viewer ANN = new Viewer("ann", true, true);

  private final Console console = Console.of(Map::of).build();

  @AfterEach
  void close() {
    console.close();
  }

  private static Request request(String method, String path, String query, byte[] body) {
    return new Request(method, "/app/delayq", path, query, Map.of(), body, Map.of());
  }

  private static Request get(String path, String query) {
    return request("GET", path, query, new byte[0]);
  }

  @ParameterizedTest
  @CsvSource({
    "/, '', 200",
    "/style.css, '', 200",
    "/../Router.class, '', 404",
    "/queue, '', 400",
    "/queue, name=none, 404",
    "/search, q=%zz, 400",
    "/parked, page=x, 400",
    "/parked, page=-999999999999999, 200",
    "/parked, fresh=999999999999999, 200",
    "/task, id=none, 200"
  })
  void everyResponseIsProtected(String path, String query, int status) {
    await().until(() -> console.handle(get(path, query), ANN).status() == status);
    Response response = console.handle(get(path, query), ANN);

    assertThat(response.headers())
        .containsEntry("Cache-Control", "no-store")
        .containsEntry("X-Content-Type-Options", "nosniff")
        .containsEntry("Referrer-Policy", "same-origin");
    assertThat(response.headers().get("Content-Security-Policy"))
        .contains("default-src 'none'", "frame-ancestors 'none'", "form-action 'self'")
        .doesNotContain("unsafe", "script-src");
  }

  @Test
  void aViewerMayDoOnlyWhatTheHostSays() {
    Request pause = request("POST", "/pause", "", new byte[0]);

    assertThat(console.handle(get("/", ""), new Viewer("eve", false, true)).status())
        .isEqualTo(403);
    assertThat(text(console.handle(pause, new Viewer("eve", false, true))))
        .contains("closed to you");
    assertThat(text(console.handle(pause, new Viewer("bob", true, false)))).contains("read-only");
  }

  @Test
  void addsTheSlashThatRelativeLinksNeed() {
    assertThat(console.handle(get("", ""), ANN).headers()).containsEntry("Location", "./delayq/");
  }

  @Test
  void refusesALargeBodyAndOtherMethods() {
    byte[] large = new byte[Console.MAX_BODY_BYTES + 1];

    assertThat(console.handle(request("POST", "/edit", "", large), ANN).status()).isEqualTo(413);
    assertThat(console.handle(request("PUT", "/", "", new byte[0]), ANN).status()).isEqualTo(405);
  }

  @Test
  void aLinkCannotPutWordsInANotice() {
    assertThat(text(console.handle(get("/search", "done=replayed&count=call+us"), ANN)))
        .contains("Replayed 1 message.")
        .doesNotContain("call");
  }

  @Test
  void aQueueIsLateByItsOldestKeyThatIsDue() {
    InMemoryBroker broker = new InMemoryBroker(Instant.now().minus(Duration.ofMinutes(50)));
    try (DelayQueue orders = broker.connect(DelayQueue.builder().name("orders"));
        Console shown = Console.of(() -> Map.of("orders", orders)).build()) {
      orders.schedule(Message.of("").withKey("a"), Duration.ofMinutes(5));
      broker.advance(Duration.ofMinutes(6));

      await()
          .untilAsserted(
              () ->
                  assertThat(text(shown.handle(get("/", ""), ANN)))
                      .contains("Over 30 min late", "No consumer"));
    }
  }

  @Test
  void aClosedConsoleSaysSo() {
    console.close();

    assertThat(text(console.handle(get("/", ""), ANN))).contains("has been closed");
  }

  @Test
  void aServerNamesAPortThatIsTaken() {
    try (ConsoleServer first = ConsoleServer.start(console, 0)) {
      assertThatThrownBy(() -> ConsoleServer.start(console, first.port()))
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageContaining("127.0.0.1:" + first.port());
    }
  }

  private static String text(Response response) {
    return new String(response.body(), UTF_8);
  }
}
