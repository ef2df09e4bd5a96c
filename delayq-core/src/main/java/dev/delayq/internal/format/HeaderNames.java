package dev.delayq.internal.format;

/** The names of delayq's own headers. They are part of the stored format. */
public final class HeaderNames {
  static final String PREFIX = "delayq-";

  static final String STAMP = "delayq-stamp";
  static final String ATTEMPT = "delayq-attempt";
  public static final String PUT_BACK = "delayq-put-back";

  /** Is no longer written, and only removed. */
  static final String SUSPECT = "delayq-suspect";

  public static final String RETURNS = "delayq-returns";
  public static final String FAILING_SINCE = "delayq-failing-since";
  public static final String FIRST_DUE = "delayq-first-due";
  public static final String RUN_ALONE = "delayq-run-alone";
  public static final String FIRST_STEP = "delayq-in";
  public static final String STEP_AFTER = "delayq-after-";

  /** Repeats a {@link #NATIVE_DELIVERY_TIME} that is delayq's own. */
  public static final String HELD_UNTIL = "delayq-held-until";

  public static final String PRIORITY = "delayq-priority";
  public static final String CC = "delayq-cc";
  public static final String DELIVERY_TIME = "delayq-delivery-time";
  public static final String ROUTING_KEY = "delayq-routing-key";

  public static final String KEY = "delayq-key";
  static final String TOKEN = "delayq-token";
  static final String OPENED_AT = "delayq-opened-at";
  public static final String CALL = "delayq-call";
  public static final String SNAPSHOT = "delayq-snapshot";

  public static final String OCCURRENCE = "delayq-occurrence";
  public static final String RULE = "delayq-rule";

  static final String ERROR = "delayq-error";
  static final String PARKED_AT = "delayq-parked-at";
  static final String PARKED_FROM = "delayq-parked-from";

  /** The precision of a mixed pack's producer, in milliseconds. */
  public static final String PRECISION = "delayq-precision";

  /** A time of the broker's clock by which the step of a mixed pack had ended. */
  public static final String STEP_ENDED = "delayq-step-ended";

  public static final String SENT_AT = "delayq-sent-at";
  public static final String QUEUE_TTL = "delayq-queue-ttl";

  /** Has no prefix, because it stays with the message as one of the user's headers. */
  public static final String ORIGINAL_USER_ID = "x-original-user-id";

  /** One of the user's headers too, so that any producer can set it and every release keeps it. */
  public static final String GROUP = "x-delayq-group";

  /** RabbitMQ's own delay. A user's value travels as {@link #DELIVERY_TIME}. */
  public static final String NATIVE_DELIVERY_TIME = "x-opt-delivery-time";

  private HeaderNames() {}
}
