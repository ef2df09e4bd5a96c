package dev.delayq.internal.format;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.internal.format.KeyRecord.Token;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * delayq's headers on a message, apart from those of its route. Reading is lenient: a header of the
 * wrong type or range counts as absent, and an unknown one is passed on.
 *
 * <p>The four values that every message has share the header {@code delayq-stamp}, as "version
 * owner due delay", because each header costs the broker time at each hop.
 */
public final class DelayHeaders {
  /** The version of every message but a {@link Pack} and a {@link MixedPack}. */
  public static final int FORMAT_VERSION = 1;

  private static final long LARGEST_NUMBER = 1L << 53;
  private static final Pattern FORM =
      Pattern.compile("([0-9]{1,9}) ([^ ]+)(?: ([0-9]{1,15}) ([0-9]{1,15})(?= |$))?(?: .*)?");
  private static final Set<String> WRITTEN_BY_EACH_PUBLISH =
      Set.of(
          HeaderNames.STAMP,
          HeaderNames.FIRST_STEP,
          HeaderNames.HELD_UNTIL,
          HeaderNames.PRIORITY,
          HeaderNames.CC,
          HeaderNames.DELIVERY_TIME,
          HeaderNames.ROUTING_KEY);
  private static final Set<String> ABOUT_ONE_ATTEMPT =
      Set.of(
          HeaderNames.PUT_BACK,
          HeaderNames.SUSPECT,
          HeaderNames.RETURNS,
          HeaderNames.FIRST_DUE,
          HeaderNames.RUN_ALONE,
          HeaderNames.ERROR,
          HeaderNames.PARKED_AT,
          HeaderNames.PARKED_FROM);

  /** When an attempt is due, and the delay that applied to it. */
  public record Times(long due, long delay) {}

  private final int version;
  private final ResourceNames owner;
  private final @Nullable Times times;

  /** The shared header as it was read, so that a later version's is passed on whole. */
  private final String stamp;

  private final Map<String, Object> headers;

  private DelayHeaders(
      int version,
      ResourceNames owner,
      @Nullable Times times,
      String stamp,
      Map<String, Object> headers) {
    this.version = version;
    this.owner = owner;
    this.times = times;
    this.stamp = stamp;
    this.headers = headers;
  }

  public static DelayHeaders blank(ResourceNames owner) {
    return new DelayHeaders(
        FORMAT_VERSION, owner, null, FORMAT_VERSION + " " + owner.name(), Map.of());
  }

  /** Returns blank headers for a message of another delay queue, or of none. */
  public static DelayHeaders read(InboundMessage inbound, ResourceNames owner) {
    Matcher form = stampOf(inbound.properties());
    if (!form.matches() || !owner.name().equals(form.group(2))) {
      return blank(owner);
    }
    Map<String, Object> own = new HashMap<>();
    UserProperties.headersOf(inbound.properties())
        .forEach(
            (name, value) -> {
              if (name.startsWith(HeaderNames.PREFIX)
                  && !name.startsWith(HeaderNames.STEP_AFTER)
                  && !WRITTEN_BY_EACH_PUBLISH.contains(name)) {
                own.put(name, value);
              }
            });
    Times times =
        form.group(3) == null
            ? null
            : new Times(Long.parseLong(form.group(3)), Long.parseLong(form.group(4)));
    return new DelayHeaders(Integer.parseInt(form.group(1)), owner, times, form.group(), own);
  }

  /** Returns the delay queue that the stamp names, if there is one. */
  public static Optional<String> ownerOf(InboundMessage inbound) {
    Matcher form = stampOf(inbound.properties());
    return form.matches() ? Optional.of(form.group(2)) : Optional.empty();
  }

  /**
   * Returns the delivery time if it is delayq's, and not one that a user set. Earlier releases did
   * not mark theirs, which was the stamp's due time.
   */
  public static OptionalLong heldUntil(BasicProperties properties) {
    Map<String, Object> headers = UserProperties.headersOf(properties);
    if (!(headers.get(HeaderNames.NATIVE_DELIVERY_TIME) instanceof Long time)) {
      return OptionalLong.empty();
    } else if (time.equals(headers.get(HeaderNames.HELD_UNTIL))) {
      return OptionalLong.of(time);
    }
    Matcher form = stampOf(properties);
    return form.matches() && time.toString().equals(form.group(3))
        ? OptionalLong.of(time)
        : OptionalLong.empty();
  }

  public static boolean hasNativeDelay(BasicProperties properties) {
    return heldUntil(properties).isPresent();
  }

  static boolean hasVersion(BasicProperties properties, int version) {
    String stamp = FieldTables.text(UserProperties.headersOf(properties).get(HeaderNames.STAMP));
    return stamp != null && stamp.startsWith(version + " ");
  }

  private static Matcher stampOf(BasicProperties properties) {
    Object stamp = UserProperties.headersOf(properties).get(HeaderNames.STAMP);
    return FORM.matcher(requireNonNullElse(FieldTables.text(stamp), ""));
  }

  public DelayHeaders with(String name, Object value) {
    Map<String, Object> changed = new HashMap<>(headers);
    changed.put(name, value);
    return new DelayHeaders(version, owner, times, stamp, changed);
  }

  public DelayHeaders with(KeyRecord.Claim claim) {
    Map<String, Object> changed = new HashMap<>(headers);
    changed.put(HeaderNames.KEY, claim.key());
    changed.put(HeaderNames.TOKEN, claim.token().toString());
    changed.put(HeaderNames.OPENED_AT, claim.openedAt());
    return new DelayHeaders(version, owner, times, stamp, changed);
  }

  /** Changes nothing if there are times already, or if the message is of a later version. */
  public DelayHeaders timed(long due, long delay) {
    return times != null || version > FORMAT_VERSION ? this : stamped(version, due, delay, headers);
  }

  /** Returns these headers as those of a pack. */
  public DelayHeaders ofPack(int packVersion, long due, long delay) {
    return stamped(packVersion, due, delay, headers);
  }

  private DelayHeaders stamped(int as, long due, long delay, Map<String, Object> others) {
    String text = as + " " + owner.name() + " " + due + " " + delay;
    return new DelayHeaders(as, owner, new Times(due, delay), text, others);
  }

  /** Returns headers that take their times from the next publish. */
  public DelayHeaders untimed() {
    return new DelayHeaders(version, owner, null, stamp, headers);
  }

  public DelayHeaders withoutClaim() {
    Map<String, Object> changed = new HashMap<>(headers);
    changed.keySet().removeAll(Set.of(HeaderNames.KEY, HeaderNames.TOKEN, HeaderNames.OPENED_AT));
    return new DelayHeaders(version, owner, times, stamp, changed);
  }

  /** Tells whether this is a retry or a replay, and not the message as it was first sent. */
  public boolean hasBeenTried() {
    return headers.containsKey(HeaderNames.ATTEMPT) || flag(HeaderNames.RUN_ALONE);
  }

  /** Drops all that concerned the previous attempt. */
  public DelayHeaders forAttempt(int attempt) {
    Map<String, Object> changed = new HashMap<>(headers);
    changed.keySet().removeAll(ABOUT_ONE_ATTEMPT);
    changed.put(HeaderNames.ATTEMPT, attempt);
    return new DelayHeaders(version, owner, null, stamp, changed);
  }

  /** Adds why, from which queue and when the message is parked. */
  public DelayHeaders parked(String error, String queue, long now) {
    return with(HeaderNames.ERROR, error)
        .with(HeaderNames.ATTEMPT, attempt())
        .with(HeaderNames.PARKED_AT, now)
        .with(HeaderNames.PARKED_FROM, queue);
  }

  /** Only a consumer marks a message as parked; the broker leaves an {@code x-death} instead. */
  public boolean isParked() {
    return number(HeaderNames.PARKED_AT).isPresent();
  }

  public void writeTo(Map<String, Object> message) {
    message.putAll(headers);
    message.put(HeaderNames.STAMP, stamp);
  }

  public Optional<Times> times() {
    return Optional.ofNullable(times);
  }

  public OptionalLong number(String name) {
    return headers.get(name) instanceof Number number
            && number.longValue() >= 0
            && number.longValue() <= LARGEST_NUMBER
        ? OptionalLong.of(number.longValue())
        : OptionalLong.empty();
  }

  public Optional<String> text(String name) {
    return Optional.ofNullable(FieldTables.text(headers.get(name)));
  }

  public boolean flag(String name) {
    return Boolean.TRUE.equals(headers.get(name));
  }

  public int version() {
    return version;
  }

  public int attempt() {
    return (int) Math.min(Math.max(1, number(HeaderNames.ATTEMPT).orElse(1)), Integer.MAX_VALUE);
  }

  public Optional<KeyRecord.Claim> claim() {
    return text(HeaderNames.KEY)
        .flatMap(
            key ->
                text(HeaderNames.TOKEN)
                    .flatMap(Token::parse)
                    .map(
                        token ->
                            new KeyRecord.Claim(
                                key, token, number(HeaderNames.OPENED_AT).orElse(0))));
  }
}
