package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * One line of the key stream. A stream message holds a batch of records from one writer: a first
 * line that names the writer, then a line for each record.
 */
public record KeyRecord(Token token, Fact fact) {
  private static final String HEAD = "delayq-keys 1 ";

  /** For how long the stream keeps records, and for how long a message may come after its time. */
  public static final int HISTORY_DAYS = 37;

  /** Identifies a record by its writer and its place among that writer's records. */
  public record Token(String writer, long sequence) {
    public static Optional<Token> parse(String text) {
      int colon = text.indexOf(':');
      try {
        return colon < 1
            ? Optional.empty()
            : Optional.of(
                new Token(
                    text.substring(0, colon), Long.parseLong(text, colon + 1, text.length(), 10)));
      } catch (NumberFormatException malformed) {
        return Optional.empty();
      }
    }

    @Override
    public String toString() {
      return writer + ":" + sequence;
    }
  }

  /** What a keyed message carries: its key, and the token and time of its {@link Open} record. */
  public record Claim(String key, Token token, long openedAt) {}

  /** What a record says. */
  public sealed interface Fact {}

  /** A message with this key is about to be published. It is expected within this many days. */
  public record Open(String key, int days) implements Fact {}

  /** A handler opened this while it handled that message, which its commit does not replace. */
  public record Follows(Token open, Token handled) implements Fact {}

  /** Only a {@link Commit} commits this open, and what becomes of its message does not. */
  public record Tentative(Token open) implements Fact {}

  /** The message of this open is withdrawn, and no other is. */
  public record Undone(Token open) implements Fact {}

  /** No message follows this open, and the messages of its key before it are cancelled. */
  public record Cancelled(Token open) implements Fact {}

  /** The message is stored, and replaces the messages of its key that were opened before it. */
  public record Commit(Token open) implements Fact {}

  /** The messages opened so far with this key are cancelled. */
  public record Cancel(String key) implements Fact {}

  /** The message was handled or dropped. */
  public record Done(Token open) implements Fact {}

  /** What has happened to a message. */
  public enum Event {
    SCHEDULED,
    /** Also a replay. */
    RETRIED,
    PARKED
  }

  /** Where the message stands. Once it has reached a consumer, that implies its commit. */
  public record Status(Event event, Token open, long due, int attempt, String id) implements Fact {}

  /** The message is parked, because no record tells whether it was cancelled. */
  public record Doubted(Token open, long due, int attempt, String id, String key) implements Fact {}

  /**
   * The message repeats by this rule, and is first due then.
   *
   * @param message a {@link StoredCall} in Base64, from which a lost timer is made again
   */
  public record Repeats(Token open, long due, String rule, String message) implements Fact {}

  /** The repeating message is next due then or, if that is not known, no sooner. */
  public record Next(Token open, long due, boolean isKnown) implements Fact {}

  /** A run of this key is to start, unless another has the lock. */
  public record Lock(String key) implements Fact {}

  /** The run that had this lock has ended. */
  public record Unlock(Token lock, String key) implements Fact {}

  /** No commit will follow this open. */
  public record Abandon(Token open, boolean mayBeStored) implements Fact {}

  /** The messages that were due by then were purged. It withdraws none that the purge missed. */
  public record Purge(long dueBy) implements Fact {
    /** Also takes those whose due time is unknown. */
    public static final Purge ALL = new Purge(Long.MAX_VALUE);
  }

  /** Says nothing. A reader that reaches its own mark has read every earlier record. */
  public record Mark() implements Fact {}

  /** Encodes one writer's records. */
  public static byte[] encode(List<KeyRecord> batch) {
    StringBuilder text = new StringBuilder(HEAD).append(batch.get(0).token().writer()).append('\n');
    for (KeyRecord record : batch) {
      text.append(record.token().sequence()).append(' ').append(words(record.fact())).append('\n');
    }
    return text.toString().getBytes(UTF_8);
  }

  /** Skips what it cannot read. Its sequence number then counts as never seen. */
  public static List<KeyRecord> decode(byte[] body) {
    Iterator<String> lines = new String(body, UTF_8).lines().iterator();
    String head = lines.hasNext() ? lines.next() : "";
    if (!head.startsWith(HEAD)) {
      return List.of();
    }
    String writer = head.substring(HEAD.length());
    List<KeyRecord> batch = new ArrayList<>();
    lines.forEachRemaining(line -> decodeLine(writer, line).ifPresent(batch::add));
    return batch;
  }

  private static String words(Fact fact) {
    if (fact instanceof Open open) {
      return "open " + open.days() + " " + open.key();
    } else if (fact instanceof Commit commit) {
      return "commit " + commit.open();
    } else if (fact instanceof Cancel cancel) {
      return "cancel " + cancel.key();
    } else if (fact instanceof Tentative tentative) {
      return "tentative " + tentative.open();
    } else if (fact instanceof Undone undone) {
      return "undone " + undone.open();
    } else if (fact instanceof Cancelled cancelled) {
      return "cancelled " + cancelled.open();
    } else if (fact instanceof Done done) {
      return "done " + done.open();
    } else if (fact instanceof Status status) {
      return Words.line(
          status.event().name().toLowerCase(Locale.ROOT),
          status.open(),
          status.due(),
          status.attempt(),
          Words.encode(status.id()));
    } else if (fact instanceof Follows follows) {
      return Words.line("follows", follows.open(), follows.handled());
    } else if (fact instanceof Doubted it) {
      return Words.line(
          "doubted",
          it.open(),
          it.due(),
          it.attempt(),
          Words.encode(it.id()),
          Words.encode(it.key()));
    } else if (fact instanceof Repeats it) {
      return Words.line("repeats", it.open(), it.due(), Words.encode(it.rule()), it.message());
    } else if (fact instanceof Next next) {
      return Words.line(next.isKnown() ? "next" : "next-from", next.open(), next.due());
    } else if (fact instanceof Lock lock) {
      return Words.line("lock", Words.encode(lock.key()));
    } else if (fact instanceof Unlock unlock) {
      return Words.line("unlock", unlock.lock(), Words.encode(unlock.key()));
    } else if (fact instanceof Abandon abandon) {
      return (abandon.mayBeStored() ? "unconfirmed " : "unsent ") + abandon.open();
    }
    if (fact instanceof Purge purge) {
      return purge.equals(Purge.ALL) ? "purge" : Words.line("purge-due", purge.dueBy());
    }
    return "mark";
  }

  private static Optional<KeyRecord> decodeLine(String writer, String line) {
    Words words = new Words(line);
    try {
      return Optional.of(new KeyRecord(new Token(writer, words.number()), decodeFact(words)));
    } catch (IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  /** Further words are ignored, which leaves room for a later release. */
  private static Fact decodeFact(Words words) {
    return switch (words.word()) {
      case "open" -> {
        int days = words.integer();
        yield new Open(words.rest(), days);
      }
      case "commit" -> new Commit(words.token());
      case "cancel" -> new Cancel(words.rest());
      case "tentative" -> new Tentative(words.token());
      case "undone" -> new Undone(words.token());
      case "cancelled" -> new Cancelled(words.token());
      case "done" -> new Done(words.token());
      case "scheduled" -> decodeStatus(Event.SCHEDULED, words);
      case "retried" -> decodeStatus(Event.RETRIED, words);
      case "parked" -> decodeStatus(Event.PARKED, words);
      case "unsent" -> new Abandon(words.token(), false);
      case "unconfirmed" -> new Abandon(words.token(), true);
      case "follows" -> new Follows(words.token(), words.token());
      case "doubted" ->
          new Doubted(words.token(), words.number(), words.integer(), words.text(), words.text());
      case "repeats" -> new Repeats(words.token(), words.number(), words.text(), words.word());
      case "next" -> new Next(words.token(), words.number(), true);
      case "next-from" -> new Next(words.token(), words.number(), false);
      case "lock" -> new Lock(words.text());
      case "unlock" -> new Unlock(words.token(), words.text());
      case "purge" -> Purge.ALL;
      case "purge-due" -> new Purge(words.number());
      case "mark" -> new Mark();
      default -> throw new IllegalArgumentException("it is a record of an unknown kind");
    };
  }

  private static Fact decodeStatus(Event event, Words words) {
    return new Status(event, words.token(), words.number(), words.integer(), words.text());
  }
}
