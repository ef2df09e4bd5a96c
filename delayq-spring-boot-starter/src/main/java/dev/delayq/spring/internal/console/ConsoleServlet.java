package dev.delayq.spring.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.console.Console;
import dev.delayq.console.Console.Response;
import dev.delayq.console.Console.Viewer;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/**
 * Serves the console. A servlet runs after every filter, so the application's security is first.
 */
@SuppressWarnings("serial") // The container is given this instance, and never stores it.
public final class ConsoleServlet extends HttpServlet {
  private static final Map<String, String> PLAIN_TEXT =
      Map.of(
          "Content-Type", "text/plain; charset=utf-8",
          "X-Content-Type-Options", "nosniff",
          "Cache-Control", "no-store");

  private final Console console;
  private final Door door;

  public ConsoleServlet(Console console, Door door) {
    this.console = console;
    this.door = door;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Optional<Viewer> viewer = door.admit(request);
    Response answer =
        viewer.isPresent()
            ? console.handle(Requests.of(request), viewer.get())
            : new Response(403, PLAIN_TEXT, (door.advice() + "\n").getBytes(UTF_8));
    response.setStatus(answer.status());
    answer.headers().forEach((name, value) -> addTo(response, name, value));
    response.setContentLength(answer.body().length);
    response.getOutputStream().write(answer.body());
  }

  /** The application's cookies stay, and its other headers give way. */
  private static void addTo(HttpServletResponse response, String header, String value) {
    if (header.equalsIgnoreCase("Set-Cookie")) {
      response.addHeader(header, value);
    } else {
      response.setHeader(header, value);
    }
  }
}
