package dev.delayq.internal.schedule;

import dev.delayq.BatchHandler;
import dev.delayq.DelayQueueListener;
import dev.delayq.Handler;
import dev.delayq.Message;
import dev.delayq.internal.broker.Timeouts;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The options that every kind of queue has. */
public record ClientSettings(
    ResourceNames names,
    Duration publishTimeout,
    Timeouts timeouts,
    DelayQueueListener listener,
    List<UnaryOperator<Message>> beforePublish,
    List<Wrapper> aroundHandler) {

  /** What goes around a handler, and what goes around a batch handler in its place. */
  public record Wrapper(
      UnaryOperator<Handler> ofHandler, @Nullable UnaryOperator<BatchHandler> ofBatchHandler) {}

  public Message prepare(Message message) {
    Message prepared = Checks.given("the message", message);
    for (UnaryOperator<Message> step : beforePublish) {
      prepared = Checks.given("the result of beforePublish", step.apply(prepared));
    }
    return prepared;
  }

  /** Returns the wrapped handler, for batches of one. */
  public BatchHandler wrap(Handler handler) {
    Handler wrapped = wrap(handler, Wrapper::ofHandler);
    return batch -> wrapped.handle(batch.get(0));
  }

  public BatchHandler wrapBatches(BatchHandler handler) {
    return wrap(handler, Wrapper::ofBatchHandler);
  }

  private <H> H wrap(H handler, Function<Wrapper, @Nullable UnaryOperator<H>> form) {
    H wrapped = Checks.given("the handler", handler);
    for (int i = aroundHandler.size() - 1; i >= 0; i--) {
      UnaryOperator<H> wrapper = form.apply(aroundHandler.get(i));
      if (wrapper == null) {
        throw new IllegalStateException(
            "startBatch cannot use an aroundHandler wrapper that takes one delivery; give"
                + " aroundHandler a second wrapper for batches, or UnaryOperator.identity() for"
                + " none");
      }
      wrapped = Checks.given("the result of aroundHandler", wrapper.apply(wrapped));
    }
    return wrapped;
  }
}
