package dev.delayq.internal.packing;

import dev.delayq.internal.broker.DeliveryProcessor;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.handle.DelayProcessor;
import java.util.ArrayList;
import java.util.List;

/** Shows a processor the members of a pack in its place. */
public record Unpacker(DelayProcessor processor, boolean expectsPacks)
    implements DeliveryProcessor {
  static final String DAMAGED = "it is a pack, and is damaged";

  @Override
  public List<Task> accept(InboundMessage delivery) {
    if (!Pack.isPack(delivery)) {
      return processor.accept(delivery);
    }
    List<Task> tasks = new ArrayList<>();
    Pack.members(delivery).forEach(member -> tasks.addAll(processor.accept(member)));
    return tasks.isEmpty() ? List.of(processor.refuse(delivery, DAMAGED)) : tasks;
  }

  @Override
  public int messagesPerDelivery() {
    return expectsPacks ? Pack.MAX_MEMBERS : 1;
  }

  @Override
  public void run(List<Task> batch) {
    processor.run(batch);
  }
}
