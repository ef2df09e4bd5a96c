package dev.delayq.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands before the test node's management API, and notes what is asked of it. */
public final class CountingApi implements AutoCloseable {
  public final List<String> requests = new CopyOnWriteArrayList<>();

  private final HttpServer server;

  public CountingApi(VirtualHost vhost) throws IOException {
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    server.createContext(
        "/api/",
        exchange -> {
          try (exchange) {
            String path = exchange.getRequestURI().toString().substring("/api/".length());
            requests.add(path);
            byte[] body = vhost.request("GET", path, "").toString().getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
  }

  public String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
