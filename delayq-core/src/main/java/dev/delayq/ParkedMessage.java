package dev.delayq;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A message that was given up on, with the reason. */
public interface ParkedMessage {

  /**
   * Returns the message's id. A foreign one with none shows one made from its body and its time.
   */
  String id();

  /** Returns a copy of the body. */
  byte[] body();

  /** Returns the body in its declared charset, or else UTF-8; see {@link Message#text}. */
  String text();

  /** Returns the publisher's headers, unmodifiable. */
  Map<String, Object> headers();

  /** Returns the key that the message was scheduled with. */
  Optional<String> key();

  /**
   * Tells that its key has since been {@linkplain DropReason#CANCELLED cancelled} or {@linkplain
   * DropReason#REPLACED scheduled again}. A consumer would drop such a message, so a replay leaves
   * it parked. It is empty too if the key stream was out of reach.
   */
  Optional<DropReason> dropReason();

  /**
   * Returns the handler's reason or the last failure, in at most 1,000 bytes. A failure starts with
   * its {@code toString()}; further lines give where it was thrown, and its causes.
   */
  String error();

  /** Returns the attempt at which it was given up on, from 1. */
  int attempts();

  /** Returns when it was parked. */
  Instant parkedAt();

  /** Returns the queue that it came from, to which a replay sends it. */
  String queue();

  /**
   * Returns the message with its id, key and routing key, to schedule it elsewhere. With its key it
   * replaces a newer message of that key; see {@link Message#withoutKey}.
   */
  Message toMessage();
}
