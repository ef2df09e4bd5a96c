package dev.delayq.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.work.Pool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Serves a {@link Console} on this machine's loopback address, to whoever has its {@link #link}.
 * Thread-safe. It keeps the JVM alive until it is closed.
 */
public final class ConsoleServer implements AutoCloseable {
  private static final String PARAMETER = "secret";
  private static final String COOKIE = "delayq-secret";
  private static final Viewer OWNER =
      new Viewer(System.getProperty("user.name", "somebody") + " (by the link)", true, true);

  private final Console console;
  private final HttpServer server;
  private final Pool threads = new Pool("http", 16);
  private final String secret = Secrets.next();

  /** A browser sends a host's cookies to all its ports, but only for their path. */
  private final String prefix = "/" + Secrets.next();

  private final AtomicBoolean closed = new AtomicBoolean();

  private ConsoleServer(Console console, HttpServer server) {
    this.console = console;
    this.server = server;
  }

  /**
   * Starts serving on a port, or with 0 on any that is free.
   *
   * @throws IllegalArgumentException if the port is not from 0 to 65535
   * @throws UncheckedIOException if the port is taken
   */
  public static ConsoleServer start(Console console, int port) {
    requireNonNull(console, "console");
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("port is " + port + "; give one from 0 to 65535");
    }
    try {
      InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
      HttpServer server = HttpServer.create(new InetSocketAddress(loopback, port), 0);
      ConsoleServer started = new ConsoleServer(console, server);
      server.setExecutor(started.threads);
      server.createContext("/", started::serve);
      server.start();
      return started;
    } catch (IOException failure) {
      throw new UncheckedIOException(
          "Cannot listen on 127.0.0.1:" + port + ": " + failure.getMessage(), failure);
    }
  }

  /** Returns the address to open. It has a secret, which is good until this server closes. */
  public URI link() {
    return URI.create(
        "http://127.0.0.1:" + port() + prefix + "/" + Query.link("", PARAMETER, secret));
  }

  /** Returns the port that it listens on. */
  public int port() {
    return server.getAddress().getPort();
  }

  /** Stops serving, and leaves the console open. Safe to repeat. */
  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      server.stop(0);
      threads.close();
    }
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = respond(exchange);
      response.headers().forEach(exchange.getResponseHeaders()::add);
      boolean empty = response.body().length == 0 || exchange.getRequestMethod().equals("HEAD");
      exchange.sendResponseHeaders(response.status(), empty ? -1 : response.body().length);
      if (!empty) {
        exchange.getResponseBody().write(response.body());
      }
    }
  }

  private Response respond(HttpExchange exchange) throws IOException {
    String whole = requireNonNullElse(exchange.getRequestURI().getRawPath(), "/");
    String query = requireNonNullElse(exchange.getRequestURI().getRawQuery(), "");
    Map<String, String> headers = new HashMap<>();
    exchange
        .getRequestHeaders()
        .forEach((name, values) -> headers.put(name, String.join("; ", values)));
    int slash = Math.max(0, whole.lastIndexOf('/'));
    boolean inside = Secrets.same(prefix, whole.substring(0, slash));
    String path = whole.substring(slash);
    if (inside && path.equals("/") && Secrets.same(secret, secretIn(query))) {
      return Responses.withCookie(Responses.redirect("./"), COOKIE, secret);
    }
    boolean admitted =
        inside
            && Secrets.inCookies(headers.getOrDefault("Cookie", ""), COOKIE).stream()
                .anyMatch(given -> Secrets.same(secret, given));
    if (!admitted && !Router.isAsset(path)) {
      return console.refusal(
          "Open the link that was printed when this console started. It has a secret, which"
              + " changes at each start.");
    }
    byte[] body = exchange.getRequestBody().readNBytes(Console.MAX_BODY_BYTES + 1);
    return console.handle(
        new Request(exchange.getRequestMethod(), prefix, path, query, headers, body, Map.of()),
        OWNER);
  }

  private static String secretIn(String query) {
    try {
      return Query.parse(query).text(PARAMETER);
    } catch (IllegalArgumentException malformed) {
      return "";
    }
  }
}
