package dev.delayq.spring.internal.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import dev.delayq.console.Console;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.springframework.security.web.csrf.CsrfToken;

/** Turns a servlet's request into the console's. */
final class Requests {
  private static final String CSRF_ATTRIBUTE = "org.springframework.security.web.csrf.CsrfToken";

  private Requests() {}

  static Console.Request of(HttpServletRequest request) throws IOException {
    Map<String, String> headers = new HashMap<>();
    for (String name : Collections.list(request.getHeaderNames())) {
      headers.put(name, String.join("; ", Collections.list(request.getHeaders(name))));
    }
    Object csrf = request.getAttribute(CSRF_ATTRIBUTE);
    return new Console.Request(
        request.getMethod(),
        request.getContextPath() + request.getServletPath(),
        requireNonNullElse(request.getPathInfo(), ""),
        requireNonNullElse(request.getQueryString(), ""),
        headers,
        request.getMethod().equals("POST") ? form(request) : new byte[0],
        csrf == null ? Map.of() : Csrf.field(csrf));
  }

  /**
   * A filter that asks for a parameter, as the CSRF filter does, leaves only parameters. One that
   * keeps a copy of the body leaves only the body.
   */
  private static byte[] form(HttpServletRequest request) throws IOException {
    byte[] body = request.getInputStream().readNBytes(Console.MAX_BODY_BYTES + 1);
    if (body.length > 0) {
      return body;
    }
    // The browser wrote UTF-8. Whatever charset the container read it in gives those bytes back.
    String readAs = request.getCharacterEncoding();
    Charset charset = readAs == null ? ISO_8859_1 : Charset.forName(readAs);
    StringJoiner form = new StringJoiner("&");
    for (Map.Entry<String, String[]> field : request.getParameterMap().entrySet()) {
      for (String value : field.getValue()) {
        form.add(
            URLEncoder.encode(field.getKey(), charset) + "=" + URLEncoder.encode(value, charset));
      }
    }
    return form.toString().getBytes(US_ASCII);
  }

  /** A class of its own, which is loaded only where there is Spring Security. */
  private static final class Csrf {
    static Map<String, String> field(Object attribute) {
      CsrfToken token = (CsrfToken) attribute;
      return Map.of(token.getParameterName(), token.getToken());
    }
  }
}
