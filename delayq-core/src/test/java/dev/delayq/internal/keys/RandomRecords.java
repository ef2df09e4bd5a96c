package dev.delayq.internal.keys;

import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.KeyRecord.Event;
import dev.delayq.internal.format.KeyRecord.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;

/** Key records of every kind, in no sensible order, about a few awkward keys. */
final class RandomRecords {
  private static final List<String> KEYS =
      List.of("k", " a  b\u2028é ", "1+1%", "delayq-job:j", "x", "y");

  private final Random random;
  private final List<Token> opens = new ArrayList<>(List.of(new Token("w0", 0)));
  private long sequence;

  RandomRecords(Random random) {
    this.random = random;
  }

  List<KeyRecord> take(int count) {
    return Stream.generate(this::next).limit(count).toList();
  }

  private KeyRecord next() {
    Token own = new Token("w" + random.nextInt(2), ++sequence);
    String key = KEYS.get(random.nextInt(KEYS.size()));
    String id =
        random.nextBoolean()
            ? " a+b%\né"
            : new UUID(random.nextLong(), random.nextLong()).toString();
    Token open = recent();
    long due = random.nextInt(9);
    KeyRecord.Fact fact =
        switch (random.nextInt(30)) {
          case 0, 1 -> new KeyRecord.Commit(open);
          case 2 -> new KeyRecord.Cancel(key);
          case 3 -> new KeyRecord.Done(open);
          case 4, 5, 6 ->
              new KeyRecord.Status(
                  List.of(Event.values()).get(random.nextInt(3)),
                  open,
                  due,
                  1 + random.nextInt(3),
                  id);
          case 7 -> new KeyRecord.Abandon(open, random.nextBoolean());
          case 8 -> new KeyRecord.Tentative(open);
          case 9 -> new KeyRecord.Undone(open);
          case 10 -> new KeyRecord.Cancelled(open);
          case 11 -> new KeyRecord.Follows(open, recent());
          case 12 -> new KeyRecord.Doubted(new Token("w1", -sequence), due, 1, id, key);
          case 13, 14 -> new KeyRecord.Repeats(open, due, "cron UTC * * * * * *", "QQ==");
          case 15 -> new KeyRecord.Next(open, due, random.nextBoolean());
          case 16 -> new KeyRecord.Lock(key);
          case 17 -> new KeyRecord.Unlock(open, key);
          case 18 -> random.nextBoolean() ? KeyRecord.Purge.ALL : new KeyRecord.Mark();
          default -> new KeyRecord.Open(key, 37);
        };
    if (fact instanceof KeyRecord.Open || fact instanceof KeyRecord.Lock) {
      opens.add(own);
    }
    return new KeyRecord(own, fact);
  }

  private Token recent() {
    return opens.get(Math.max(0, opens.size() - 1 - random.nextInt(12)));
  }
}
