package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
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

  /** Identifies a record by its writer and its place among that writer's records. */
  public record Token(String writer, long sequence) {
    static Optional<Token> parse(String text) {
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

  /** A message with this key is about to be published. Remember it for this many days. */
  public record Open(String key, int days) implements Fact {
    /** The days of an open that no message follows, which therefore suits any horizon. */
    public static final int FOR_A_CANCEL = 1;
  }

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

  /** No commit will follow this open. */
  public record Abandon(Token open, boolean mayBeStored) implements Fact {}

  /** The waiting and the ready messages were purged. It withdraws none that the purge missed. */
  public record Purge() implements Fact {}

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

  /** Skips what it cannot read: a missing fact can cause a delivery, but never a drop. */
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
      return String.join(
          " ",
          status.event().name().toLowerCase(Locale.ROOT),
          status.open().toString(),
          Long.toString(status.due()),
          Integer.toString(status.attempt()),
          URLEncoder.encode(status.id(), UTF_8));
    } else if (fact instanceof Abandon abandon) {
      return (abandon.mayBeStored() ? "unconfirmed " : "unsent ") + abandon.open();
    }
    return fact instanceof Purge ? "purge" : "mark";
  }

  private static Optional<KeyRecord> decodeLine(String writer, String line) {
    String[] words = line.split(" ", 3);
    try {
      Token token = new Token(writer, Long.parseLong(words[0]));
      return decodeFact(words.length > 1 ? words[1] : "", words.length > 2 ? words[2] : "")
          .map(fact -> new KeyRecord(token, fact));
    } catch (IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  /** Leaves room for a later release to add words. */
  private static Optional<Fact> decodeStatus(Event event, String rest) {
    String[] words = rest.split(" ", -1);
    return words.length < 4
        ? Optional.empty()
        : Token.parse(words[0])
            .map(
                open ->
                    new Status(
                        event,
                        open,
                        Long.parseLong(words[1]),
                        Integer.parseInt(words[2]),
                        URLDecoder.decode(words[3], UTF_8)));
  }

  private static Optional<Fact> decodeFact(String kind, String rest) {
    return switch (kind) {
      case "open" -> {
        String[] words = rest.split(" ", 2);
        yield words.length < 2
            ? Optional.empty()
            : Optional.of(new Open(words[1], Integer.parseInt(words[0])));
      }
      case "commit" -> Token.parse(rest).map(Commit::new);
      case "cancel" -> Optional.of(new Cancel(rest));
      case "tentative" -> Token.parse(rest).map(Tentative::new);
      case "undone" -> Token.parse(rest).map(Undone::new);
      case "cancelled" -> Token.parse(rest).map(Cancelled::new);
      case "done" -> Token.parse(rest).map(Done::new);
      case "scheduled" -> decodeStatus(Event.SCHEDULED, rest);
      case "retried" -> decodeStatus(Event.RETRIED, rest);
      case "parked" -> decodeStatus(Event.PARKED, rest);
      case "unsent" -> Token.parse(rest).map(open -> new Abandon(open, false));
      case "unconfirmed" -> Token.parse(rest).map(open -> new Abandon(open, true));
      case "purge" -> Optional.of(new Purge());
      case "mark" -> Optional.of(new Mark());

      default -> Optional.empty();
    };
  }
}
