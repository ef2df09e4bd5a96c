package dev.delayq.internal.packing;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.MessageEncoder;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.support.Deadline;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A message that waits in a {@link Packer}, and leaves it alone or in a pack. */
abstract class Member {
  final Timing timing;
  final long bytes;
  final Deadline deadline;
  final Moment joined;
  final CompletableFuture<Long> sent = new CompletableFuture<>();

  private Member(Timing timing, long bytes, Deadline deadline, Moment joined) {
    this.timing = timing;
    this.bytes = bytes;
    this.deadline = deadline;
    this.joined = joined;
  }

  /** Takes a message that is to begin its wait. */
  static Member of(OutboundMessage message, String login, Deadline deadline, Moment now) {
    UserMessage content = message.content();
    return new Member(requireNonNull(message.timing()), content.bytes(), deadline, now) {
      @Override
      OutboundMessage alone(Moment at) {
        return message;
      }

      @Override
      byte[] encoded() {
        return Pack.encode(
            new UserMessage(properties(message, joined.millis(), login), content.body(), ""));
      }
    };
  }

  /** Takes one that has left a mixed pack, and has this long to wait in that layout. */
  static Member of(
      byte[] encoded,
      long rest,
      ResourceNames owner,
      Layout layout,
      Deadline deadline,
      Moment now) {
    return new Member(new Timing.After(rest), encoded.length, deadline, now) {
      @Override
      OutboundMessage alone(Moment at) {
        InboundMessage message = Pack.decode(encoded);
        return OutboundMessage.delayed(
                UserMessage.of(message),
                DelayHeaders.read(message, owner),
                new Timing.After(restAt(at)),
                layout,
                at.millis())
            .afterWaiting();
      }

      @Override
      byte[] encoded() {
        return encoded;
      }
    };
  }

  /** Returns the properties that a message has inside a pack. */
  static BasicProperties properties(OutboundMessage message, long now, String login) {
    PublishRoute inside =
        new PublishRoute(
            "", null, Map.of(), null, List.of(), List.of(), message.route().destination());
    return MessageEncoder.properties(message, inside, now, login);
  }

  abstract OutboundMessage alone(Moment at);

  abstract byte[] encoded();

  /** Returns how long it has yet to wait, less the time that it has spent here. */
  long restAt(Moment at) {
    return timing instanceof Timing.After after
        ? Math.max(0, after.millis() - at.millisSince(joined))
        : timing.delayAt(at.millis());
  }
}
