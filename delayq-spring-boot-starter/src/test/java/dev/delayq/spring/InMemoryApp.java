package dev.delayq.spring;

import static java.time.Duration.ofHours;

import dev.delayq.ParkedMessage;
import dev.delayq.spring.test.AutoConfigureInMemoryBroker;
import dev.delayq.testkit.InMemoryBroker;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;

/** The base of a test's application, whose listeners note what they are given. */
@AutoConfigureInMemoryBroker
public class InMemoryApp {
  final List<Object> seen = new CopyOnWriteArrayList<>();
  @Autowired ApplicationContext context;

  static InMemoryApp of(ApplicationContext context) {
    return context.getBean(InMemoryApp.class);
  }

  InMemoryBroker broker() {
    return context.getBean(InMemoryBroker.class);
  }

  InMemoryApp schedule(String queue, Object... payloads) {
    for (Object payload : payloads) {
      context.getBean(DelayTemplate.class).schedule(queue, payload, ofHours(1));
    }
    return this;
  }

  /** Returns what was seen since the last call, once the scheduled messages are due. */
  List<Object> seenWhenDue() {
    broker().advance(ofHours(1));
    List<Object> fresh = List.copyOf(seen);
    seen.clear();
    return fresh;
  }

  List<String> reasonsForParking() {
    return broker().parked().stream().map(ParkedMessage::error).toList();
  }
}
