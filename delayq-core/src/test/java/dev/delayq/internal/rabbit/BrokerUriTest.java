package dev.delayq.internal.rabbit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.SaslConfig;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerUriTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          amqp://localhost | guest guest localhost:5672 /
          amqp:// | guest guest localhost:5672 /
          amqp://u@:5673 | u guest localhost:5673 /
          amqp://my_rabbit:5673/ | guest guest my_rabbit:5673 /
          AMQPS://u:p@host/%2F | u p host:5671 /
          amqp://u:a+b:c%40d%C3%A9#?@[::1]/shop?heartbeat=5 | u a+b:c@dé#? [::1]:5672 shop
          amqp://u:a,b;c@host/a,b | u a,b;c host:5672 a,b
          amqp://host:5672// | guest guest host:5672 /
          pyamqp://guest@host//shop | guest guest host:5672 /shop
          amqp://host/shop/ | guest guest host:5672 shop
          amqp://host/shop%2F | guest guest host:5672 shop/
          "amqp://u:p@host/shop" | u p host:5672 shop
          'amqp://u:p@host' | u p host:5672 /
          amqps://u:p@a:1,b, [::1]:3/shop | u p a:1,b:5671,[::1]:3 shop
          amqp://u:p@a:1/shop, amqp://u:p@b:2/shop | u p a:1,b:2 shop
          amqp://u:p@a//;amqp://u:p@b/%2f | u p a:5672,b:5672 /
          """)
  void itIsReadAsPeopleWriteIt(String uri, String expected) {
    BrokerUri parsed = BrokerUri.parse(uri);
    ConnectionFactory factory = parsed.factory();
    String addresses =
        parsed.addresses().stream()
            .map(
                each ->
                    each.getHost()
                        + ":"
                        + ConnectionFactory.portOrDefault(each.getPort(), factory.isSSL()))
            .collect(Collectors.joining(","));
    assertThat(
            String.join(
                " ",
                factory.getUsername(),
                factory.getPassword(),
                addresses,
                factory.getVirtualHost()))
        .isEqualTo(expected);
    assertThat(addresses).startsWith(factory.getHost() + ":" + factory.getPort());
    assertThat(parsed.warning()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          https://u:hunter2@host:15671 | scheme other than
          amqp+ssl://u:hunter2@host | scheme other than
          u:hunter2@host | does not start with amqp://
          "" | does not start with amqp://
          ${RABBIT_URL} | does not start with amqp://
          "amqp://u:hunter2@host | does not start with amqp://
          amqp://u:hun/ter2@host | / as %2F
          amqp://u:1/hunter2@host | / as %2F
          amqp://u:1/x?hunter2@host | / as %2F
          amqp://u:hunter2@@host | @ as %40
          amqp://u:hunter2%zz@host | % in its password
          amqp://u:hunter2@host/100% | % in its virtual host
          amqp://u:hunter2 | host or port
          amqp://u:hunter2@host:0 | 1 to 65535
          amqp://u:hunter2@host:${PORT} | host or port
          amqp://u:hunter2@::1 | host or port
          amqp://u:hunter2@a,,b | host or port
          amqp://u:hunter2@a b | host or port
          amqp://u:hunter2@host/a/b | more than one segment
          amqp://u:hunter2@host/#/queues | has a #
          amqp://u:hunter2@a,amqp://u:other@b | differ in more than host
          amqps://u:hunter2@a;amqp://u:hunter2@b | differ in more than host
          amqp://u:hunter2@host?heartbeat=x | heartbeat that is not a whole number
          amqp://u:hunter2@host?channel_max=65536 | 0 to 65535
          amqp://u:hunter2@host?cacertfile=/etc/ca.pem | write amqps://
          amqp://u:hunter2@host?ssl=true | write amqps://
          amqp://u:hunter2@host?verify=verify_peer | write amqps://
          """)
  void aBadOneIsRefusedWithItsCauseAndWithoutItsPassword(String uri, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BrokerUri.parse(uri))
        .withNoCause()
        .withMessageContaining(cause)
        .withMessageNotContaining("ter2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BrokerUri.parseAddress(uri))
        .withMessageNotContaining("ter2");
  }

  @Test
  void theQueryIsHonouredEvenWhereItRepeatsTheDefaultsOfAmqpClient() {
    ConnectionFactory factory =
        BrokerUri.parse("amqp://host?heartbeat=60&connection_timeout=60000&channel_max=9")
            .factory();
    assertThat(factory.getRequestedHeartbeat()).isEqualTo(60);
    assertThat(factory.getConnectionTimeout()).isEqualTo(60_000);
    assertThat(factory.getRequestedChannelMax()).isEqualTo(9);
    assertThat(BrokerUri.parse("amqp://host").factory().getConnectionTimeout()).isEqualTo(5_000);
  }

  @Test
  void theFirstMechanismThatTheBrokerOffersIsUsed() {
    SaslConfig sasl =
        BrokerUri.parse("amqps://host?auth_mechanism=EXTERNAL&auth_mechanism=plain")
            .factory()
            .getSaslConfig();
    assertThat(sasl.getSaslMechanism(new String[] {"PLAIN", "EXTERNAL"}).getName())
        .isEqualTo("EXTERNAL");
    assertThat(sasl.getSaslMechanism(new String[] {"PLAIN"}).getName()).isEqualTo("PLAIN");
  }

  @Test
  void parametersWithNoEffectAreNamedWithoutTheirValues() {
    assertThat(
            BrokerUri.parse("amqps://host?socket_timeout=0.5&verify=verify_none&password=hunter2")
                .warning()
                .orElseThrow())
        .contains("\"socket_timeout\", \"verify\", \"password\"")
        .doesNotContain("hunter2");
    assertThat(
            BrokerUri.parse("amqps://host?cacertfile=/etc/ca.pem&keyfile=/k&ssl_options=%7B%7D")
                .warning()
                .orElseThrow())
        .contains(
            "cacertfile", "javax.net.ssl.trustStore", "javax.net.ssl.keyStore", "ssl_options");
    assertThat(BrokerUri.parse("amqps://host?verify=verify_peer&ssl=1&").warning()).isEmpty();
  }
}
