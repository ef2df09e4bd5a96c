package dev.delayq.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.console.Console.Response;
import java.util.HashMap;
import java.util.Map;

/** Makes responses, each with the same protective headers. */
final class Responses {
  private static final Map<String, String> ALWAYS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
              + " base-uri 'none'; frame-ancestors 'none'",
          "Cache-Control",
          "no-store",
          "X-Content-Type-Options",
          "nosniff",
          "X-Frame-Options",
          "DENY",
          // With no-referrer a form's Origin is "null", which a host's CORS filter refuses.
          "Referrer-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin");

  private Responses() {}

  static Response of(int status, String type, byte[] body) {
    return with(new Response(status, ALWAYS, body), "Content-Type", type);
  }

  static Response html(int status, String page) {
    return of(status, "text/html; charset=utf-8", page.getBytes(UTF_8));
  }

  static Response download(byte[] body) {
    return with(
        of(200, "application/octet-stream", body),
        "Content-Disposition",
        "attachment; filename=\"body.bin\"");
  }

  static Response redirect(String relative) {
    return with(new Response(303, ALWAYS, new byte[0]), "Location", relative);
  }

  /** With no path, the cookie is for the directory that the browser sees, behind any proxy. */
  static Response withCookie(Response response, String name, String value) {
    return with(response, "Set-Cookie", name + "=" + value + "; HttpOnly; SameSite=Lax");
  }

  static Response with(Response response, String header, String value) {
    Map<String, String> headers = new HashMap<>(response.headers());
    headers.put(header, value);
    return new Response(response.status(), Map.copyOf(headers), response.body());
  }
}
