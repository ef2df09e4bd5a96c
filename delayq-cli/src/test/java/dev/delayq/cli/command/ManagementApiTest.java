package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.delayq.cli.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManagementApiTest {
  @ParameterizedTest
  @CsvSource({
    "200,<html>,4,did not answer like",
    "200,{},4,did not answer like",
    "302,moved,4,status 302",
    "503,busy,4,status 503",
    "404,no,3,virtual host",
    "403,no,5,monitoring tag"
  })
  void anotherServersAnswerIsExplained(int status, String body, int exit, String advice)
      throws IOException {
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().add("Location", "/elsewhere");
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(body.getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    try {
      Run run =
          Run.of(
              Map.of(),
              "doctor",
              "orders",
              "--management-uri",
              "http://op:hunter2@127.0.0.1:" + server.getAddress().getPort());
      assertThat(run.exits(exit).err()).contains(advice).doesNotContain("hunter2");
    } finally {
      server.stop(0);
    }
  }
}
