package dev.delayq.testkit;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;

class RabbitClientContractIT extends RabbitContractIT {
  private final String name = "delayq-contract-" + UUID.randomUUID();
  private final List<DelayClient> clients = new ArrayList<>();

  @Override
  DelayQueue connect(DelayQueue.Builder builder) {
    DelayClient client = DelayClient.builder().uri(broker().uri()).name(name).build();
    clients.add(client);
    return client.queue(builder);
  }

  @Override
  @AfterEach
  void deleteOwnQueues() throws Exception {
    super.deleteOwnQueues();
    clients.forEach(DelayClient::close);
  }
}
