package dev.delayq.internal.rabbit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.net.URLDecoder;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;

/**
 * An AMQP URI, or several for the nodes of one cluster. {@code java.net.URI} will not do: it
 * repeats the password in its errors, and drops a host with an underscore, which leaves amqp-client
 * connecting to localhost. Any part of a malformed URI may be a password, so errors quote none.
 *
 * @param factory has the first of the addresses
 * @param warning names the query parameters that have no effect
 */
public record BrokerUri(
    ConnectionFactory factory, List<Address> addresses, Optional<String> warning) {
  private static final String FORM = "amqp[s]://user:password@host:port/vhost";
  private static final Pattern QUOTED = Pattern.compile("(?s)([\"'])(.*)\\1");
  private static final Pattern BETWEEN_URIS = Pattern.compile("[,;]\\s*(?=[A-Za-z+]+://)");
  private static final Pattern ADDRESS =
      Pattern.compile("(?<host>\\[[0-9A-Fa-f:.]+\\]|[A-Za-z0-9._-]*)(?::(?<port>[0-9]{1,5}))?");
  private static final Pattern PARTS =
      Pattern.compile(
          "(?s)(?<scheme>[A-Za-z0-9+.-]+)://(?:(?<user>[^:@/]*)(?::(?<password>[^@/]*))?@)?"
              + "(?<hosts>[^/?]*)(?<path>[^?]*)(?:\\?(?<query>.*))?");

  /** All that a URI says apart from its hosts. */
  private record Settings(
      boolean tls, String user, String password, String virtualHost, String query) {}

  private record Single(Settings settings, List<Address> addresses) {}

  public static BrokerUri parse(String uri) {
    String text = Checks.given("uri", uri).strip();
    // Docker's --env-file and a properties file keep the quotes that a shell would remove.
    Matcher quoted = QUOTED.matcher(text);
    List<Single> uris =
        Stream.of(BETWEEN_URIS.split(quoted.matches() ? quoted.group(2) : text, -1))
            .map(BrokerUri::parseSingle)
            .toList();
    Settings settings = uris.get(0).settings();
    if (!uris.stream().map(Single::settings).allMatch(settings::equals)) {
      throw refused(
          "lists URIs that differ in more than host and port; give each the same scheme, login,"
              + " virtual host and query");
    }
    List<Address> addresses = uris.stream().flatMap(each -> each.addresses().stream()).toList();
    ConnectionFactory factory = Connector.withShortTimeouts(new ConnectionFactory());
    if (settings.tls()) {
      verifyTls(factory);
    }
    factory.setHost(addresses.get(0).getHost());
    factory.setPort(addresses.get(0).getPort());
    factory.setUsername(settings.user());
    factory.setPassword(settings.password());
    factory.setVirtualHost(settings.virtualHost());
    return new BrokerUri(factory, addresses, UriQuery.apply(settings.query(), factory));
  }

  public static Address parseAddress(String address) {
    Matcher parts = ADDRESS.matcher(Checks.given("an address", address).strip());
    if (!parts.matches() || parts.group("host").isEmpty()) {
      // A URI given here by mistake would show its password.
      boolean isUri = address.contains("@") || address.contains("://");
      throw new IllegalArgumentException(
          isUri
              ? "an address is host or host:port, with no scheme or login; give a URI to uri(...)"
              : "the address "
                  + Text.quote(address)
                  + " is not host or host:port; give each as an argument of its own");
    }
    return address(parts);
  }

  static String decode(String what, String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException quotesTheText) {
      throw refused("has a % in its " + what + " that starts no escape; write it as %25");
    }
  }

  static IllegalArgumentException refused(String why) {
    return new IllegalArgumentException("the uri (not shown, as it may hold a password) " + why);
  }

  private static Single parseSingle(String uri) {
    Matcher parts = PARTS.matcher(uri.strip());
    if (!parts.matches()) {
      throw refused("does not start with amqp:// or amqps://; write " + FORM);
    }
    boolean tls = isTls(parts.group("scheme"));
    String afterLogin = uri.strip().substring(parts.start("hosts"));
    if (afterLogin.contains("@")) {
      throw refused(
          "has an @ that does not end its login; in the login, the virtual host and the query,"
              + " write @ as %40 and / as %2F");
    } else if (afterLogin.contains("#")) {
      throw refused("has a # after its login; remove it, or in a virtual host write it as %23");
    }
    Settings settings =
        new Settings(
            tls,
            decode("user name", requireNonNullElse(parts.group("user"), "guest")),
            decode("password", requireNonNullElse(parts.group("password"), "guest")),
            virtualHost(parts.group("path")),
            requireNonNullElse(parts.group("query"), ""));
    return new Single(settings, hosts(parts.group("hosts")));
  }

  private static boolean isTls(String scheme) {
    return switch (scheme.toLowerCase(Locale.ROOT)) {
      case "amqps" -> true;
      // Celery names its driver in the scheme.
      case "amqp", "pyamqp", "librabbitmq" -> false;
      default -> throw refused("has a scheme other than amqp or amqps; write " + FORM);
    };
  }

  private static List<Address> hosts(String hosts) {
    if (hosts.isEmpty() || hosts.matches(":[0-9]+")) {
      return hosts("localhost" + hosts);
    }
    return Stream.of(hosts.split(", *", -1))
        .map(
            host -> {
              Matcher parts = ADDRESS.matcher(host);
              if (!parts.matches() || parts.group("host").isEmpty()) {
                throw refused(
                    "has a host or port that is not like name:5672 or [::1]:5672; write " + FORM);
              }
              return address(parts);
            })
        .toList();
  }

  private static Address address(Matcher parts) {
    String port = parts.group("port");
    if (port == null) {
      return new Address(parts.group("host"), ConnectionFactory.USE_DEFAULT_PORT);
    }
    int number = Integer.parseInt(port);
    if (number < 1 || number > 65_535) {
      throw new IllegalArgumentException("the port is out of range; it must be from 1 to 65535");
    }
    return new Address(parts.group("host"), number);
  }

  /**
   * By the specification "/" names the virtual host "", which nobody has or means. Celery leaves a
   * name's leading slash unescaped, so "//" is "/" and "//shop" is "/shop".
   */
  private static String virtualHost(String path) {
    String name = path.replaceFirst("^/", "").replaceFirst("(?<=[^/])/$", "");
    if (name.indexOf('/', 1) > 0) {
      throw refused("has more than one segment in its path; write a / in a virtual host as %2F");
    }
    return name.isEmpty() ? ConnectionFactory.DEFAULT_VHOST : decode("virtual host", name);
  }

  private static void verifyTls(ConnectionFactory factory) {
    try {
      factory.useSslProtocol(SSLContext.getDefault());
    } catch (NoSuchAlgorithmException broken) {
      throw new IllegalStateException("the JVM's default TLS context cannot be loaded", broken);
    }
    // Older releases of amqp-client, which an application may bring, leave this off.
    factory.enableHostnameVerification();
  }
}
