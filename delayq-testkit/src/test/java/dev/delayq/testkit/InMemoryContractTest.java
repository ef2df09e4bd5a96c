package dev.delayq.testkit;

import static java.time.Duration.ofMillis;

import dev.delayq.DelayQueue;
import java.time.Clock;

class InMemoryContractTest extends DelayQueueContract {
  final InMemoryBroker broker = new InMemoryBroker();

  @Override
  DelayQueue connect(DelayQueue.Builder builder) {
    return broker.connect(builder);
  }

  @Override
  Clock clock() {
    return broker.clock();
  }

  @Override
  void eventually(Runnable assertions) {
    for (int step = 0; step < 100; step++) {
      try {
        assertions.run();
        return;
      } catch (AssertionError notYet) {
        broker.advance(ofMillis(50));
      }
    }
    assertions.run();
  }

  @Override
  void deleteQueue(String queue) {}
}
