package dev.delayq.console.internal.parked;

import dev.delayq.ParkedMessage;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;

/**
 * The parked messages of one queue that a person saw and chose. A form carries all of it, so that
 * any instance can act on it, and none acts on what was parked since.
 *
 * @param count no more than this many are taken
 * @param words names them for the log
 */
public record Choice(String queue, long count, Predicate<ParkedMessage> test, String words) {

  public static Query ofMessage(String queue, String id, Instant parkedAt) {
    return Query.of("queue", queue, "id", id, "at", parkedAt);
  }

  public static Query ofGroup(Group group) {
    Query target = Query.of("group", group.name());
    for (Snapshot.Part part : group.parts()) {
      target =
          target.plus(
              "part", Query.of("queue", part.queue(), "count", part.count(), "until", part.last()));
    }
    return target;
  }

  /** Reads what {@link #ofMessage} or {@link #ofGroup} wrote. */
  public static List<Choice> in(Query target) {
    if (target.all("part").isEmpty()) {
      return List.of(message(target));
    }
    String group = target.required("group");
    return target.all("part").stream().map(part -> part(group, Query.parse(part))).toList();
  }

  private static Choice message(Query target) {
    String id = target.text("id");
    Instant at = Instant.ofEpochMilli(target.requiredNumber("at"));
    return new Choice(
        target.required("queue"),
        1,
        message -> message.id().equals(id) && message.parkedAt().equals(at),
        "message " + Words.quote(id) + ", parked at " + at + ",");
  }

  private static Choice part(String group, Query part) {
    long count = part.requiredNumber("count");
    Instant until = Instant.ofEpochMilli(part.requiredNumber("until"));
    return new Choice(
        part.required("queue"),
        count,
        message ->
            !message.parkedAt().isAfter(until) && Snapshot.groupOf(message.error()).equals(group),
        "%s of error group %s, parked until %s,"
            .formatted(Words.count(count, "message"), Words.quote(group), until));
  }
}
