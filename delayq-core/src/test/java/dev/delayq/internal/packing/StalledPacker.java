package dev.delayq.internal.packing;

import dev.delayq.Message;
import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.schedule.QueueContext;
import dev.delayq.internal.support.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Packs all that it is given as if no confirm came, so that a test knows what its packs hold. */
public final class StalledPacker implements Publishing {
  private static final String FILLER = "never confirmed";

  private final QueueContext context;
  private final List<CompletableFuture<Long>> fillers = new ArrayList<>();
  private final Packer packer;

  public StalledPacker(QueueContext context) {
    this.context = context;
    this.packer =
        new Packer(
            new PackPlanner(
                context.names(),
                context.settings().precision(),
                context.layout(),
                () -> PackPlanner.Sharing.LARGEST_STEP),
            (message, deadline) ->
                message.content().id().equals(FILLER)
                    ? hold()
                    : context.transport().publish(message, deadline),
            (pause, step) -> {},
            () -> new Moment(context.now(), 0));
    OutboundMessage filler =
        OutboundMessage.delayed(
            UserMessage.of(Message.of("").withId(FILLER)),
            DelayHeaders.blank(context.names()),
            Timing.NOW,
            context.layout(),
            0);
    for (int i = 0; i < Packer.MAX_UNCONFIRMED; i++) {
      var unused = publish(filler, context.client().publishDeadline());
    }
  }

  @Override
  public CompletableFuture<Long> publish(OutboundMessage message, Deadline deadline) {
    Member member =
        Member.of(message, context.transport().login(), deadline, new Moment(context.now(), 0));
    packer.add(List.of(member));
    return member.sent;
  }

  private CompletableFuture<Long> hold() {
    fillers.add(new CompletableFuture<>());
    return fillers.get(fillers.size() - 1);
  }

  /** Sends the packs that are not full. */
  public void release() {
    fillers.forEach(each -> each.complete(0L));
  }
}
