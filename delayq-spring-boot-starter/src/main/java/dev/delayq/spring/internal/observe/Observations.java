package dev.delayq.spring.internal.observe;

import static java.util.Objects.requireNonNull;

import dev.delayq.BatchHandler;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.Handler;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.spring.DelayQueueCustomizer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

/** Observes a message as it is scheduled and handled. Its headers carry the trace between them. */
public record Observations(ObservationRegistry registry) implements DelayQueueCustomizer {

  public Scheduled scheduling(String queue, Message message, Function<Message, Scheduled> call) {
    Map<String, String> headers = new HashMap<>();
    SenderContext<Object> context =
        new SenderContext<>((carrier, name, value) -> headers.put(name, value));
    context.setCarrier(message);
    Supplier<Scheduled> send =
        () -> {
          Message traced = message;
          for (Map.Entry<String, String> header : headers.entrySet()) {
            traced = traced.withHeader(header.getKey(), header.getValue());
          }
          return call.apply(traced);
        };
    return requireNonNull(observation("schedule", queue, context).observe(send));
  }

  @Override
  public void customize(String queue, DelayQueue.Builder builder) {
    builder.aroundHandler(
        handler -> delivery -> handle(queue, handler, delivery),
        handler -> aroundBatches(queue, handler));
  }

  /** A batch's messages come from many traces, so it continues none of them. */
  private BatchHandler aroundBatches(String queue, BatchHandler handler) {
    return batch -> {
      ReceiverContext<List<Delivery>> context = new ReceiverContext<>((carrier, name) -> null);
      context.setCarrier(batch);
      Observation.CheckedRunnable<Exception> run = () -> handler.handle(batch);
      observation("handle", queue, context)
          .highCardinalityKeyValue("messaging.batch.message_count", String.valueOf(batch.size()))
          .observeChecked(run);
    };
  }

  private void handle(String queue, Handler handler, Delivery delivery) throws Exception {
    ReceiverContext<Delivery> context =
        new ReceiverContext<>(
            (carrier, name) -> Objects.toString(carrier.headers().get(name), null));
    context.setCarrier(delivery);
    Observation.CheckedRunnable<Exception> run = () -> handler.handle(delivery);
    observation("handle", queue, context)
        .highCardinalityKeyValue("messaging.message.id", delivery.id())
        .observeChecked(run);
  }

  private Observation observation(String action, String queue, Observation.Context context) {
    return Observation.createNotStarted("delayq." + action, () -> context, registry)
        .contextualName(queue + " " + action)
        .lowCardinalityKeyValue("queue", queue);
  }
}
