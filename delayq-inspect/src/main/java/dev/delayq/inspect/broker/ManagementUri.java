package dev.delayq.inspect.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.ConnectionFactory;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The management API's base URL and login. {@code java.net.URI} would repeat the password in its
 * errors, and cannot read a host name with an underscore.
 */
record ManagementUri(String base, String user, String password) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)http(?<tls>s)?://(?:(?<user>[^:@/]*)(?::(?<password>[^@/]*))?@)?"
              + "(?<host>\\[[\\da-f:.]+]|[\\w.-]+)?(?::(?<port>\\d{1,5}))?"
              + "(?<path>/[^?@#]*|)(?:[?#][^@]*)?");

  /** The host and the login default to the broker's. A URI copied from the browser will do. */
  static ManagementUri of(ConnectionFactory broker, @Nullable String uri) {
    String standard = broker.isSSL() ? "https://:15671" : "http://:15672";
    Matcher parts = FORM.matcher(requireNonNullElse(uri, standard).strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "The address (not shown, as it may hold a password) is not"
              + " http[s]://user:password@host:port; in the login, write @ as %40, / as %2F and %"
              + " as %25");
    }
    boolean tls = parts.group("tls") != null;
    int port = Integer.parseInt(requireNonNullElse(parts.group("port"), tls ? "443" : "80"));
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException("The port is " + port + "; it must be from 1 to 65535");
    }
    String host = requireNonNullElse(parts.group("host"), broker.getHost());
    String prefix = parts.group("path").replaceAll("(/api)?/*$", "");
    return new ManagementUri(
        (tls ? "https://" : "http://") + host + ":" + port + prefix,
        decode(parts.group("user"), broker.getUsername()),
        decode(parts.group("password"), broker.getPassword()));
  }

  /** Leaves out the login. */
  @Override
  public String toString() {
    return base;
  }

  private static String decode(@Nullable String encoded, String fallback) {
    try {
      return encoded == null ? fallback : URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException showsThePassword) {
      throw new IllegalArgumentException(
          "The address has a % that starts no escape; write it as %25");
    }
  }
}
