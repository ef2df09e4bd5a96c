package dev.delayq.testkit;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;

class InMemoryClientContractTest extends InMemoryContractTest {
  @Override
  DelayQueue connect(DelayQueue.Builder builder) {
    return broker.connect(DelayClient.builder().name("shop")).queue(builder);
  }
}
