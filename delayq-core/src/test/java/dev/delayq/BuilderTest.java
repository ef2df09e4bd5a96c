package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.internal.layout.Declaration;
import dev.delayq.internal.layout.DefinitionsDocument;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BuilderTest {
  private static DelayQueue.Builder orders() {
    return DelayQueue.builder().name("orders");
  }

  @ParameterizedTest
  @CsvSource({
    "PT30M, orders.wait.30m -> orders",
    "PT90S, orders.wait.30s -> orders.wait.1m -> orders",
    "PT2H0.25S, orders.wait.300ms -> orders.wait.2h -> orders",
    "PT59.95S, orders.wait.1m -> orders",
    "PT0S, orders"
  })
  void aDelayIsExplainedOffline(Duration delay, String route) {
    assertThat(orders().explain(delay))
        .hasToString(route)
        .extracting(Route::delay)
        .isEqualTo(delay);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "a b",
        "amq",
        "amq.x",
        "a\nb",
        "é",
        "x.parked",
        "x.keys",
        "x.unrouted",
        "x.wait.30m"
      })
  void aNameThatCouldCollideOrConfuseIsRefused(String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DelayQueue.builder().name(name))
        .withMessageStartingWith("name \"");
  }

  @Test
  void aPrecisionIsRefusedWhereItWouldHaveNoEffect() {
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                DelayQueue.builder()
                    .name("q")
                    .precision(Duration.ofSeconds(1))
                    .nativeDelay()
                    .explain(Duration.ZERO))
        .withMessageContainingAll("precision", "nativeDelay");
  }

  @Test
  void noQueueDeadLettersToAnExchangeThatIsNotDeclared() {
    List<Declaration> all =
        ((DefinitionsDocument)
                DelayQueue.builder()
                    .name("q")
                    .targetExchange("events")
                    .definitions(Duration.ofDays(400)))
            .declarations();
    List<Object> exchanges = new ArrayList<>(List.of(""));
    List<Object> used = new ArrayList<>();
    for (Declaration each : all) {
      if (each instanceof Declaration.Exchange exchange) {
        exchanges.add(exchange.name());
      } else if (each instanceof Declaration.Queue queue) {
        used.add(queue.arguments().getOrDefault("x-dead-letter-exchange", ""));
      }
    }

    assertThat(used).contains("q.wait.0ms").isSubsetOf(exchanges);
  }

  @Test
  void singleValuesAreCheckedAtOnce() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> orders().precision(ofMillis(50)))
        .withMessage("precision is 50 ms; it must be 10 ms, 100 ms, 1 s or 1 min");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> orders().publishTimeout(Duration.ZERO))
        .withMessage("publishTimeout is 0 ms; it must be from 1 ms to 5 min");
    assertThatIllegalArgumentException().isThrownBy(() -> orders().targetQueue("other.wait.1s"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RetryPolicy.exponential(ofSeconds(2), ofSeconds(1)))
        .withMessageContaining("from 2 s");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RetryPolicy.standard().jitter(Double.NaN));
  }

  @Test
  void contradictionsAreRefusedBeforeConnecting() {
    List<DelayQueue.Builder> contradictions =
        List.of(
            DelayQueue.builder(),
            orders().targetExchange("x").targetQueue("q"),
            orders().targetExchange("x").singleWaitQueue("q"),
            orders().targetExchange("orders.in"),
            orders().targetExchange("other.after.1s"),
            orders().targetQueue("orders.parked"),
            orders().singleWaitQueue("orders"),
            orders().singleWaitQueue("orders.wait.30m"),
            orders().uri("amqp://localhost").connectionFactory(new ConnectionFactory()));
    assertThat(contradictions)
        .allSatisfy(
            builder ->
                assertThatIllegalStateException()
                    .isThrownBy(() -> builder.definitions(ofSeconds(1))));
  }

  @Test
  void definitionsGrantNoConfigureAndWriteToOneExchange() {
    String json =
        orders()
            .uri("amqp://u:secret@host/sh%22op")
            .definitions(ofMinutes(30))
            .forUser("app")
            .toJson();

    assertThat(json)
        .contains(
            "\"configure\": \"^$\"",
            "\"write\": \"^(orders\\\\.in)$\"",
            "\"vhost\": \"sh\\\"op\"",
            "orders.wait.30m")
        .doesNotContain("secret", "wait.31m", "wait.10ms");
  }
}
