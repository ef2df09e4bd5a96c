package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.Death;
import dev.delayq.DropReason;
import dev.delayq.Message;
import dev.delayq.ParkedMessage;
import dev.delayq.internal.support.Text;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A parked message, whether a consumer parked it or the broker dead-lettered it from the target.
 */
public record ParkedRecord(
    String id,
    UserMessage content,
    DelayHeaders delayHeaders,
    String error,
    Instant parkedAt,
    String queue,
    Supplier<Optional<DropReason>> dropReasonLookup)
    implements ParkedMessage {

  /** The lookup is used only for a message that has a key. */
  public static ParkedRecord of(
      InboundMessage inbound,
      ResourceNames names,
      String target,
      Function<KeyRecord.Claim, Supplier<Optional<DropReason>>> lookup) {
    DelayHeaders delayHeaders = DelayHeaders.read(inbound, names);
    Optional<Death> death = Death.of(inbound.properties());
    // Dead-lettering replaced the routing key, and left the original in the death.
    String routingKey = death.map(Death::routingKey).orElse(inbound.routingKey());
    UserMessage content =
        UserMessage.of(new InboundMessage(routingKey, inbound.properties(), inbound.body(), false));
    OptionalLong parkedAt = delayHeaders.number(HeaderNames.PARKED_AT);
    return new ParkedRecord(
        idOf(inbound, death),
        content,
        delayHeaders,
        delayHeaders
            .text(HeaderNames.ERROR)
            .or(() -> death.map(ParkedRecord::describe))
            .orElse("no reason was recorded"),
        parkedAt.isPresent()
            ? Instant.ofEpochMilli(parkedAt.getAsLong())
            : death.map(Death::time).orElse(Instant.EPOCH),
        delayHeaders.text(HeaderNames.PARKED_FROM).or(() -> death.map(Death::queue)).orElse(target),
        delayHeaders.claim().map(lookup).orElse(Optional::empty));
  }

  /** Returns a member of this pack, as parked when, where and why the pack was. */
  public ParkedRecord member(ParkedRecord member) {
    return new ParkedRecord(
        member.id,
        member.content,
        member.delayHeaders,
        error,
        parkedAt,
        queue,
        member.dropReasonLookup);
  }

  /**
   * A foreign message with no id must be the same at each look, or none could be chosen. Its twins
   * share that id, so a replay gives each a new one.
   */
  private static String idOf(InboundMessage inbound, Optional<Death> death) {
    String own = inbound.properties().getMessageId();
    if (own != null && !own.isEmpty()) {
      return own;
    }
    UUID ofBody = UUID.nameUUIDFromBytes(inbound.body());
    return UUID.nameUUIDFromBytes((ofBody + " " + death.map(Death::time)).getBytes(UTF_8))
        .toString();
  }

  private static String describe(Death death) {
    return switch (death.reason()) {
      case DELIVERY_LIMIT -> "it reached the delivery limit of its queue";
      case REJECTED -> "another client rejected it";
      case EXPIRED -> "it expired in its queue";
      case OVER_LENGTH -> "its queue was full";
      case OTHER -> "the broker dead-lettered it";
    };
  }

  @Override
  public byte[] body() {
    return content.body().clone();
  }

  @Override
  public String text() {
    return content.text();
  }

  @Override
  public Map<String, Object> headers() {
    return content.headers();
  }

  @Override
  public Optional<String> key() {
    return delayHeaders.text(HeaderNames.KEY);
  }

  @Override
  public Optional<DropReason> dropReason() {
    return dropReasonLookup.get();
  }

  @Override
  public int attempts() {
    return delayHeaders.attempt();
  }

  @Override
  public Message toMessage() {
    return content.toMessage(key());
  }

  @Override
  public String toString() {
    return "ParkedMessage[" + Text.quote(id()) + ", " + Text.quote(error) + "]";
  }
}
