package dev.delayq.console;

import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import java.util.List;

/**
 * Tells the console's own forms from those of another site. A form repeats a random cookie, which
 * another site cannot read. A sibling host or port could plant that cookie, so the browser's own
 * word on where the form was counts too. Neither needs the host's name or any state on the server.
 */
final class FormGuard {
  static final String FIELD = "delayq-form";

  private final Request request;
  private final List<String> cookies;
  private final String token;

  FormGuard(Request request) {
    this.request = request;
    this.cookies = Secrets.inCookies(request.headers().getOrDefault("Cookie", ""), FIELD);
    this.token = cookies.isEmpty() ? Secrets.next() : cookies.get(0);
  }

  String token() {
    return token;
  }

  boolean admits(String field) {
    // Browsers send this header over HTTPS and to loopback.
    return request.headers().getOrDefault("Sec-Fetch-Site", "same-origin").equals("same-origin")
        && cookies.stream().anyMatch(cookie -> Secrets.same(cookie, field));
  }

  /** Another site's POST comes with no cookie, and must not replace the one that is there. */
  Response withCookie(Response response) {
    return cookies.isEmpty() && request.method().equals("GET")
        ? Responses.withCookie(response, FIELD, token)
        : response;
  }
}
