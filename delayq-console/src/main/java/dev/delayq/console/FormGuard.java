package dev.delayq.console;

import dev.delayq.console.Console.Request;
import dev.delayq.console.Console.Response;
import dev.delayq.console.internal.text.Query;
import java.util.List;
import java.util.Map;

/**
 * Tells the console's own forms from those of another site. A form repeats a random cookie, which
 * another site cannot read. A sibling host or port could plant that cookie, so the browser's own
 * word on where the form was counts too. Neither needs the host's name or any state on the server.
 */
final class FormGuard {
  private static final String FIELD = "delayq-form";
  private static final String NONCE = "delayq-nonce";

  private final Request request;
  private final List<String> cookies;
  private final String token;

  FormGuard(Request request) {
    this.request = request;
    this.cookies = Secrets.inCookies(request.headers().getOrDefault("Cookie", ""), FIELD);
    this.token = cookies.isEmpty() ? Secrets.next() : cookies.get(0);
  }

  /** For the forms of one page. The nonce tells a form that is sent twice from two forms. */
  Map<String, String> fields() {
    return Map.of(FIELD, token, NONCE, Secrets.next());
  }

  boolean admits(Query form) {
    // Browsers send this header over HTTPS and to loopback.
    return request.headers().getOrDefault("Sec-Fetch-Site", "same-origin").equals("same-origin")
        && !form.text(NONCE).isEmpty()
        && cookies.stream().anyMatch(cookie -> Secrets.same(cookie, form.text(FIELD)));
  }

  /** Another site's POST comes with no cookie, and must not replace the one that is there. */
  Response withCookie(Response response) {
    return cookies.isEmpty() && request.method().equals("GET")
        ? Responses.withCookie(response, FIELD, token)
        : response;
  }
}
