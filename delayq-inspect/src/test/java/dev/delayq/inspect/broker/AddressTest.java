package dev.delayq.inspect.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
  private final BrokerAddress broker =
      new BrokerAddress("amqps://me:p%40ss+@my_host/a%2Fb?heartbeat=5");

  @Test
  void readsABrokersUri() {
    assertThat(broker).hasToString("my_host:5671");
    assertThat(broker.factory.isSSL()).isTrue();
    assertThat(broker.factory.getUsername()).isEqualTo("me");
    assertThat(broker.factory.getPassword()).isEqualTo("p@ss+");
    assertThat(broker.virtualHost()).isEqualTo("a/b");
    assertThat(new BrokerAddress("amqp://[::1]:1/").virtualHost()).isEqualTo("/");
  }

  @Test
  void allHostsAreShownAndTheFirstHasTheManagementApi() {
    BrokerAddress cluster = new BrokerAddress("amqp://me:secret@a,b:1");
    assertThat(cluster).hasToString("a:5672,b:1");
    assertThat(ManagementUri.of(cluster.factory, null).base()).isEqualTo("http://a:15672");
  }

  @Test
  void theManagementApiIsBesideTheBrokerByDefault() {
    assertThat(ManagementUri.of(broker.factory, null).base()).isEqualTo("https://my_host:15671");
    assertThat(ManagementUri.of(new BrokerAddress("amqp://host:1").factory, null).base())
        .isEqualTo("http://host:15672");
  }

  @Test
  void aManagementUriMayHaveALoginAndAPrefix() {
    assertThat(ManagementUri.of(broker.factory, "https://ui/rabbit/api/"))
        .isEqualTo(new ManagementUri("https://ui:443/rabbit", "me", "p@ss+"));
    assertThat(ManagementUri.of(broker.factory, "http://op:x@ui:8/#/queues"))
        .isEqualTo(new ManagementUri("http://ui:8", "op", "x"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "amqp://op:hunter2@ui",
        "op:hunter2@ui",
        "http://op:hunter2",
        "http://op:hunter2%@ui",
        "http://op:hunter2@ui:99999"
      })
  void aBadOneIsNotShown(String uri) {
    assertThatThrownBy(() -> ManagementUri.of(broker.factory, uri))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageNotContaining("hunter2");
  }
}
