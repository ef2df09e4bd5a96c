package dev.delayq.console;

import static java.util.Objects.requireNonNull;

import dev.delayq.DelayQueue;
import dev.delayq.inspect.Fleet;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * The console's pages and actions, apart from any HTTP server. Serve it with a {@link
 * ConsoleServer}, or give {@link #handle} the requests of a server of your own.
 *
 * <pre>{@code
 * try (Console console = Console.of(() -> Map.of("orders", orders)).build();
 *     ConsoleServer server = ConsoleServer.start(console, 8080)) {
 *   System.out.println(server.link());
 *   ...
 * }
 * }</pre>
 *
 * <p>Thread-safe. It asks the broker nothing until somebody looks.
 */
public final class Console implements AutoCloseable {
  /** The largest request body that {@link #handle} takes. Read at most one byte more. */
  public static final int MAX_BODY_BYTES = 2 * 1024 * 1024;

  private final Router router;

  private Console(Router router) {
    this.router = router;
  }

  /**
   * Starts describing a console for an application's queues, by name. The supplier is asked again
   * and again, so queues may come and go. For the counts and checks that need the management API,
   * give a {@link Fleet} instead.
   */
  public static Builder of(Supplier<Map<String, DelayQueue>> queues) {
    return of(Fleet.ofApplication(requireNonNull(queues, "queues")));
  }

  /** Starts describing a console for a fleet, which you close after the console. */
  public static Builder of(Fleet fleet) {
    return new Builder(requireNonNull(fleet, "fleet"));
  }

  /**
   * Answers a request within about a second, also when the broker is down. A failure becomes a page
   * with its status.
   */
  public Response handle(Request request, Viewer viewer) {
    return router.handle(requireNonNull(request, "request"), requireNonNull(viewer, "viewer"));
  }

  /** Interrupts the work in the background, and waits up to 8 seconds for it. Safe to repeat. */
  @Override
  public void close() {
    router.close();
  }

  /** Returns the page for somebody who may not look, with what they should do. */
  Response refusal(String advice) {
    return router.refusal(advice);
  }

  /**
   * An HTTP request.
   *
   * @param method such as {@code GET}
   * @param prefix the path at which the console is mounted, such as {@code /admin/delayq}, or empty
   * @param path what follows the prefix: empty, {@code /} or such as {@code /parked}
   * @param query what follows the {@code ?}, still encoded, or empty
   * @param headers by name, in any case. Join several {@code Cookie} headers with {@code "; "}.
   * @param body of a POST, as {@code application/x-www-form-urlencoded} in UTF-8; else empty
   * @param formFields hidden fields to add to each form, such as the host's own CSRF token
   */
  @SuppressWarnings("ArrayRecordComponent") // It is handed over, and never compared.
  public record Request(
      String method,
      String prefix,
      String path,
      String query,
      Map<String, String> headers,
      byte[] body,
      Map<String, String> formFields) {
    /** Copies the maps. */
    public Request {
      requireNonNull(method, "method");
      requireNonNull(prefix, "prefix");
      requireNonNull(path, "path");
      requireNonNull(query, "query");
      requireNonNull(body, "body");
      Map<String, String> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      anyCase.putAll(headers);
      headers = Collections.unmodifiableMap(anyCase);
      formFields = Map.copyOf(formFields);
    }

    /** Leaves out the query, the headers and the body, which may hold secrets. */
    @Override
    public String toString() {
      return "Request[" + method + " " + prefix + path + "]";
    }
  }

  /**
   * Who asks, as the host has established it.
   *
   * @param name what the log of actions calls them
   * @param mayRead whether they see any page
   * @param mayAct whether they may also change something
   */
  public record Viewer(String name, boolean mayRead, boolean mayAct) {
    /** Refuses a null name. */
    public Viewer {
      requireNonNull(name, "name");
    }
  }

  /**
   * An HTTP response, to be sent as it is.
   *
   * @param status such as 200
   * @param headers by name. Leave a {@code Location} relative, so that it works behind a proxy, and
   *     add a {@code Set-Cookie} to those of the host.
   * @param body may be empty
   */
  @SuppressWarnings("ArrayRecordComponent") // It is handed over, and never compared.
  public record Response(int status, Map<String, String> headers, byte[] body) {}

  /** Describes a console. By default it shows bodies, and allows actions. Not thread-safe. */
  public static final class Builder {
    private final Fleet fleet;
    private boolean readOnly;
    private boolean hideBodies;
    private Consumer<String> actionLog = LoggerFactory.getLogger(Console.class)::info;

    private Builder(Fleet fleet) {
      this.fleet = fleet;
    }

    /** Refuses every action, whatever the {@link Viewer} may do. */
    public Builder readOnly() {
      readOnly = true;
      return this;
    }

    /**
     * Leaves bodies and headers out of every page, and so allows no editing. Keys, ids and errors
     * are still shown.
     */
    public Builder hideBodies() {
      hideBodies = true;
      return this;
    }

    /**
     * Sets what takes the lines that say who did what, from any thread. By default they go to the
     * SLF4J logger {@code dev.delayq.console.Console}, at INFO.
     */
    public Builder actionLog(Consumer<String> log) {
      actionLog = requireNonNull(log, "log");
      return this;
    }

    /** Makes the console, without connecting. */
    public Console build() {
      return new Console(new Router(fleet, readOnly, hideBodies, actionLog));
    }
  }
}
