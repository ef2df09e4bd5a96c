package dev.delayq.internal.strays;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import dev.delayq.Route;
import dev.delayq.internal.format.ClientNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.WaitQueues;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LegTest {
  private static final ClientNames SHOP = new ClientNames("shop");
  private static final ResourceNames ORDERS = new ResourceNames("orders");

  @Test
  void whatIsLeftIsTheDelayLessTheStepsThatWerePassed() {
    Random random = new Random(1);
    WaitQueues shared = WaitQueues.shared(SHOP);
    for (int i = 0; i < 2_000; i++) {
      long delay = 10 * (long) Math.exp(random.nextDouble(24));
      Leg whole = new Leg(ORDERS, i % 2 == 0 ? "orders" : "orders.job/report", delay);
      PublishRoute route = whole.route(whole.topology(shared, SHOP, true));
      List<Route.Hop> passed = route.hops().subList(0, random.nextInt(route.hops().size() + 1));
      Map<String, Object> headers = new HashMap<>(route.headers());
      headers.put("delayq-stamp", "1 orders");
      headers.put("x-death", passed.stream().map(hop -> Map.of("queue", hop.queue())).toList());
      long waited = passed.stream().mapToLong(hop -> hop.stay().toMillis()).sum();

      assertThat(Leg.of(message(headers), SHOP))
          .contains(new Leg(ORDERS, whole.queue(), delay - waited));
    }
  }

  @Test
  void aMessageIsSentOnOnlyToAQueueOfItsOwner() {
    assertThat(Leg.of(message(Map.of("delayq-stamp", "1 orders", "delayq-in", "q:mails")), SHOP))
        .isEmpty();
    assertThat(Leg.of(message(Map.of("delayq-stamp", "1 a/b", "delayq-in", "q:a/b")), SHOP))
        .isEmpty();
    assertThat(Leg.of(message(Map.of("delayq-in", "q:orders")), SHOP)).isEmpty();
  }

  private static InboundMessage message(Map<String, Object> headers) {
    return new InboundMessage(
        "", new AMQP.BasicProperties.Builder().headers(headers).build(), new byte[0], false);
  }
}
