package dev.delayq.internal.rabbit;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultSaslConfig;
import com.rabbitmq.client.SaslConfig;
import dev.delayq.internal.support.Text;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The query of a broker's URI. Applications share a URI among clients that each have parameters of
 * their own, so an unknown one earns only a warning. One that asks for TLS where the scheme has
 * none is refused. Values are never quoted, since one may be a key's password.
 */
final class UriQuery {
  private static final int UNSIGNED_SHORT = 65_535;

  private final ConnectionFactory factory;
  private final List<SaslConfig> mechanisms = new ArrayList<>();
  private final Set<String> ignored = new LinkedHashSet<>();

  private UriQuery(ConnectionFactory factory) {
    this.factory = factory;
  }

  /** Returns a warning if some parameters have no effect. The factory's TLS is set up already. */
  static Optional<String> apply(String query, ConnectionFactory factory) {
    UriQuery reader = new UriQuery(factory);
    for (String parameter : query.split("&", -1)) {
      if (!parameter.isEmpty()) {
        String[] parts = parameter.split("=", 2);
        reader.set(parts[0], parts.length < 2 ? "" : BrokerUri.decode("query", parts[1]));
      }
    }
    if (!reader.mechanisms.isEmpty()) {
      factory.setSaslConfig(firstOffered(reader.mechanisms));
    }
    return reader.ignored.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "These parameters of the broker's URI have no effect: "
                + String.join(", ", reader.ignored)
                + ". delayq reads heartbeat, connection_timeout, channel_max and auth_mechanism"
                + " (plain or external), and with amqps:// always verifies the broker.");
  }

  private void set(String name, String value) {
    String word = value.toLowerCase(Locale.ROOT);
    switch (name) {
      case "heartbeat" -> factory.setRequestedHeartbeat(number(name, value, UNSIGNED_SHORT));
      case "channel_max" -> factory.setRequestedChannelMax(number(name, value, UNSIGNED_SHORT));
      case "connection_timeout" ->
          factory.setConnectionTimeout(number(name, value, Integer.MAX_VALUE));
      case "auth_mechanism" -> {
        switch (word) {
          case "plain" -> mechanisms.add(DefaultSaslConfig.PLAIN);
          case "external" -> mechanisms.add(DefaultSaslConfig.EXTERNAL);
          default -> ignore(name);
        }
      }
      case "ssl" -> expectTls(name, !word.matches("0|false|no|off"));
      case "verify" -> expectTls(name, word.equals("verify_peer"));
      case "cacertfile", "cafile", "ca_certs" ->
          ignoreTlsOption(name, "put the CA in the JVM's trust store (-Djavax.net.ssl.trustStore)");
      case "certfile", "keyfile" ->
          ignoreTlsOption(name, "put the key in the JVM's key store (-Djavax.net.ssl.keyStore)");
      case "ssl_options" ->
          ignoreTlsOption(name, "use amqps:// with the JVM's trust store and key store");
      default -> ignore(name);
    }
  }

  private void expectTls(String name, boolean wanted) {
    if (wanted && !factory.isSSL()) {
      throw BrokerUri.refused(
          "asks for TLS with the parameter " + name + ", but its scheme has none; write amqps://");
    } else if (!wanted && factory.isSSL()) {
      ignore(name);
    }
  }

  private void ignore(String name) {
    ignored.add(Text.quote(name));
  }

  private static SaslConfig firstOffered(List<SaslConfig> mechanisms) {
    return offered ->
        mechanisms.stream()
            .map(mechanism -> mechanism.getSaslMechanism(offered))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
  }

  private static int number(String name, String value, int most) {
    if (!value.matches("[0-9]{1,18}") || Long.parseLong(value) > most) {
      throw BrokerUri.refused("has a " + name + " that is not a whole number from 0 to " + most);
    }
    return Integer.parseInt(value);
  }

  private void ignoreTlsOption(String name, String remedy) {
    expectTls(name, true);
    ignored.add(Text.quote(name) + " (" + remedy + ")");
  }
}
