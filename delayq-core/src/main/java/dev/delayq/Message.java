package dev.delayq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import dev.delayq.internal.format.BodyText;
import dev.delayq.internal.format.FieldTables;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.format.UserProperties;
import dev.delayq.internal.support.Checks;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A body with its properties. Immutable: each {@code with} method returns a new message, or throws
 * {@link IllegalArgumentException} for a value that the broker would not take.
 *
 * <p>A body may have 16 MiB and the headers 64 KiB. An id, header name, content type, key or
 * routing key may have 255 bytes of UTF-8.
 */
public final class Message {
  private static final String DELAY_HEADER = "x-delay";
  private static final BasicProperties BARE = new BasicProperties();
  private static final BasicProperties TEXT = BARE.builder().contentType("text/plain").build();

  private final byte[] body;

  /** Whether the body was given as text, so that a content type decides how it is encoded. */
  private final boolean isText;

  private final BasicProperties properties;
  private final String routingKey;
  private final @Nullable String key;
  private final @Nullable Duration delay;

  private Message(
      byte[] body,
      boolean isText,
      BasicProperties properties,
      String routingKey,
      @Nullable String key,
      @Nullable Duration delay) {
    this.body = body;
    this.isText = isText;
    this.properties = properties;
    this.routingKey = routingKey;
    this.key = key;
    this.delay = delay;
  }

  /** Makes a {@code text/plain} message in UTF-8. */
  public static Message of(String text) {
    return new Message(
        Checks.body(Checks.given("text", text).getBytes(UTF_8)), true, TEXT, "", null, null);
  }

  /** Makes a message from a copy of these bytes. */
  public static Message of(byte[] body) {
    return new Message(Checks.body(body).clone(), false, BARE, "", null, null);
  }

  /**
   * Makes a message from what amqp-client publishes or delivers. As in {@code basicPublish}, null
   * stands for no properties or an empty body. What the broker and delayq added to a delivered
   * message is left out.
   *
   * <p>An {@code x-delay} header, in milliseconds as any number or a numeric string, becomes the
   * message's {@link #delayHeader}. Zero or less, as the delayed-message plugin leaves it on a
   * message that it has delivered, means now, unless {@code schedule} is given a delay or a time.
   */
  @SuppressWarnings("exports") // Users need no JSpecify to compile against it.
  public static Message from(AMQP.@Nullable BasicProperties properties, byte @Nullable [] body) {
    return copyOf(requireNonNullElse(properties, BARE), requireNonNullElse(body, new byte[0]));
  }

  /**
   * Makes a message from what amqp-client delivered, as {@link #from(AMQP.BasicProperties, byte[])}
   * does, and keeps the routing key with which it was published.
   */
  public static Message from(Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
    InboundMessage received =
        new InboundMessage(
            Checks.given("envelope", envelope).getRoutingKey(),
            Checks.given("properties", properties),
            body,
            envelope.isRedeliver());
    return from(properties, body).withRoutingKey(UserMessage.routingKey(received));
  }

  private static Message copyOf(BasicProperties properties, byte[] body) {
    FieldTables.checkValues(UserProperties.headersOf(properties));
    BasicProperties own = UserProperties.of(properties);
    UserProperties.check(own);
    if (own.getExpiration() != null) {
      Delays.parseExpiration(own.getExpiration());
    }
    Map<String, Object> headers = new LinkedHashMap<>(UserProperties.headersOf(own));
    Object asked = headers.remove(DELAY_HEADER);
    Duration delay = asked == null ? null : Delays.parseDelayHeader(asked);
    return new Message(Checks.body(body).clone(), false, own, "", null, delay).withHeaders(headers);
  }

  /**
   * Replaces the body with this text, in the {@code charset} that the properties name, or UTF-8.
   */
  public Message withBody(String text) {
    byte[] encoded = BodyText.encode(properties, Checks.given("text", text));
    return new Message(Checks.body(encoded), true, properties, routingKey, key, delay);
  }

  /** Replaces the body with a copy of these bytes. */
  public Message withBody(byte[] bytes) {
    return new Message(Checks.body(bytes).clone(), false, properties, routingKey, key, delay);
  }

  /** Sets the id by which duplicates can be told. Without one, each publish gets a random UUID. */
  public Message withId(String id) {
    return with(properties.builder().messageId(Checks.nonEmptyShortString("id", id)));
  }

  /**
   * Sets a header. Its value is a {@code String}, {@code Boolean}, {@code Byte}, {@code Short},
   * {@code Integer}, {@code Long}, {@code Float}, {@code Double}, {@code BigDecimal}, {@code Date}
   * (kept to the second) or {@code byte[]}, or a {@code List} or {@code Map} of those. Names that
   * start with {@code delayq-}, and those that the broker writes, are refused. For {@code x-delay},
   * see {@link #from(AMQP.BasicProperties, byte[])}.
   */
  public Message withHeader(String name, Object value) {
    UserProperties.checkHeaderName(name);
    FieldTables.checkValues(Map.of(name, Checks.given("the value of a header", value)));
    if (name.equals(DELAY_HEADER)) {
      return new Message(body, isText, properties, routingKey, key, Delays.parseDelayHeader(value));
    }
    Map<String, Object> headers = new LinkedHashMap<>(UserProperties.headersOf(properties));
    headers.put(name, value);
    return withHeaders(headers);
  }

  /**
   * Sets the content type. A body that was given as text is encoded in the type's {@code charset},
   * which must have all its characters. One that was given as bytes stays as it is.
   */
  public Message withContentType(String contentType) {
    BasicProperties typed =
        properties.builder().contentType(Checks.shortString("content type", contentType)).build();
    byte[] encoded = isText ? Checks.body(BodyText.encode(typed, text())) : body;
    return new Message(encoded, isText, typed, routingKey, key, delay);
  }

  /**
   * Sets the AMQP {@code Expiration}: whole milliseconds, such as {@code "10000"}. It is the delay
   * on a {@link DelayQueue} and the lifetime on an {@link ExpiringQueue}.
   */
  public Message withExpiration(String milliseconds) {
    Delays.parseExpiration(milliseconds);
    return with(properties.builder().expiration(milliseconds));
  }

  /**
   * Removes the {@code Expiration} and the {@code x-delay}, so that a received message which still
   * has one can be scheduled with another delay.
   */
  public Message withoutDelay() {
    return new Message(
        body, isText, properties.builder().expiration(null).build(), routingKey, key, null);
  }

  /**
   * Sets the key by which {@link DelayQueue#cancel} finds the message. Scheduling a key again
   * replaces the earlier message. A key is not empty and has no control characters.
   */
  public Message withKey(String key) {
    return new Message(body, isText, properties, routingKey, Checks.key(key), delay);
  }

  /** Removes the key, so that scheduling this message replaces no other. */
  public Message withoutKey() {
    return new Message(body, isText, properties, routingKey, null, delay);
  }

  /**
   * Sets the group, such as a tenant, to which a consumer's {@linkplain
   * ConsumerBuilder#groupConcurrency group limits} apply. It is any string, and travels as the
   * header {@code x-delayq-group}.
   */
  public Message withGroup(String group) {
    return withHeader(HeaderNames.GROUP, Checks.given("the group", group));
  }

  /** Sets the routing key, by which a target exchange routes. It is empty by default. */
  public Message withRoutingKey(String routingKey) {
    return new Message(
        body, isText, properties, Checks.shortString("routing key", routingKey), key, delay);
  }

  /** Returns a copy of the body. */
  public byte[] body() {
    return body.clone();
  }

  /**
   * Returns the body as text, in the {@code charset} of its content type, or else in the one that
   * its content encoding names. With neither, or with one that the JVM lacks, it is read as UTF-8.
   */
  public String text() {
    return BodyText.decode(properties, body);
  }

  /** Returns the id, if one was set. */
  public Optional<String> id() {
    return Optional.ofNullable(properties.getMessageId());
  }

  /** Returns the headers, unmodifiable. */
  public Map<String, Object> headers() {
    return FieldTables.copy(UserProperties.headersOf(properties));
  }

  /** Returns the content type, if there is one. */
  public Optional<String> contentType() {
    return Optional.ofNullable(properties.getContentType());
  }

  /** Returns the {@code Expiration} as it was given. */
  public Optional<String> expiration() {
    return Optional.ofNullable(properties.getExpiration());
  }

  /** Returns the delay that an {@code x-delay} header asked for. */
  public Optional<Duration> delayHeader() {
    return Optional.ofNullable(delay);
  }

  /** Returns the key, if one was set. */
  public Optional<String> key() {
    return Optional.ofNullable(key);
  }

  /** Returns the group, if one was set. */
  public Optional<String> group() {
    return UserProperties.groupOf(properties);
  }

  /** Returns the routing key, which is empty unless set. */
  public String routingKey() {
    return routingKey;
  }

  /** Returns a copy of the AMQP properties. */
  public AMQP.BasicProperties properties() {
    return UserProperties.of(properties);
  }

  /** Describes the message without its body or headers, which may be private. */
  @Override
  public String toString() {
    return "Message[" + body.length + " bytes]";
  }

  private Message withHeaders(Map<String, Object> headers) {
    FieldTables.checkTable(headers);
    return with(properties.builder().headers(headers.isEmpty() ? null : FieldTables.copy(headers)));
  }

  private Message with(BasicProperties.Builder changed) {
    return new Message(body, isText, changed.build(), routingKey, key, delay);
  }
}
