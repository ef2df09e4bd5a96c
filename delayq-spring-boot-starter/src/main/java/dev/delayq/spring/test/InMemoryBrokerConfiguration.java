package dev.delayq.spring.test;

import dev.delayq.DelayClient;
import dev.delayq.spring.internal.queue.QueueFactory;
import dev.delayq.testkit.InMemoryBroker;
import org.springframework.context.annotation.Bean;

/** Not a {@code @Configuration}, so that no component scan finds it. */
class InMemoryBrokerConfiguration {
  @Bean
  InMemoryBroker inMemoryBroker() {
    return new InMemoryBroker();
  }

  @Bean
  QueueFactory inMemoryQueueFactory(InMemoryBroker broker) {
    return new QueueFactory() {
      @Override
      public DelayClient connect(DelayClient.Builder client, boolean hasTargets) {
        return broker.connect(client);
      }

      @Override
      public boolean isInMemory() {
        return true;
      }
    };
  }
}
