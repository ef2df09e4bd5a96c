package dev.delayq.inspect;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Counts parked messages by error. Not thread-safe.
 *
 * <p>An error often holds an id or a time, and would be a group by itself. So errors are alike if
 * their first line and their root cause differ only in words that have a digit.
 */
public final class ErrorGroups {
  /** Bounds the memory, since every error may be different. */
  public static final int MAX_GROUPS = 10_000;

  private static final Pattern WORD_OR_GAP = Pattern.compile("[\\w-]+|[^\\w-]+");

  private static final Pattern TRACE_LINE_BREAK =
      Pattern.compile("\n(?=\tat |\t\\.\\.\\. |Caused by: )");

  /**
   * Messages whose errors are alike.
   *
   * @param key what {@link #keyOf(String)} returns for each of them
   * @param error the first line and the root cause, with a star for each word that varies
   */
  public record Group(
      String key, String error, long count, Instant first, Instant last, String exampleId) {}

  private static final class Tally {
    final String exampleId;

    /** The words and gaps of the error, with a star for each word that has varied. */
    final List<String> parts;

    Instant first;
    Instant last;
    long count;

    Tally(String exampleId, List<String> parts, Instant parkedAt) {
      this.exampleId = exampleId;
      this.parts = new ArrayList<>(parts);
      this.first = parkedAt;
      this.last = parkedAt;
    }

    Group toGroup(String key) {
      return new Group(key, String.join("", parts), count, first, last, exampleId);
    }
  }

  private final Map<String, Tally> groups = new LinkedHashMap<>();
  private long matched;

  public void add(String id, String error, Instant parkedAt) {
    matched++;
    List<String> parts = parts(summary(error));
    String key = keyOf(parts);
    if (groups.size() == MAX_GROUPS && !groups.containsKey(key)) {
      return;
    }
    Tally group = groups.computeIfAbsent(key, any -> new Tally(id, parts, parkedAt));
    group.count++;
    group.first = parkedAt.isBefore(group.first) ? parkedAt : group.first;
    group.last = parkedAt.isAfter(group.last) ? parkedAt : group.last;
    for (int i = 0; i < parts.size(); i++) {
      if (!parts.get(i).equals(group.parts.get(i))) {
        group.parts.set(i, "*");
      }
    }
  }

  public long matched() {
    return matched;
  }

  public List<Group> largest(int limit) {
    return groups.entrySet().stream()
        .map(each -> each.getValue().toGroup(each.getKey()))
        .sorted(Comparator.comparingLong(Group::count).reversed())
        .limit(limit)
        .toList();
  }

  /** Returns what the errors of one group have in common. */
  public static String keyOf(String error) {
    return keyOf(parts(summary(error)));
  }

  /** Splits an error before each frame and cause. Any other line break is the user's own. */
  public static List<String> traceLines(String error) {
    return List.of(TRACE_LINE_BREAK.split(error, -1));
  }

  private static String keyOf(List<String> parts) {
    return String.join("", parts.stream().map(part -> varies(part) ? "0" : part).toList());
  }

  private static String summary(String error) {
    List<String> lines = traceLines(error);
    return lines.get(0)
        + lines.stream()
            .skip(1)
            .filter(line -> line.startsWith("Caused by: "))
            .reduce((outer, inner) -> inner)
            .map(root -> "\n" + root)
            .orElse("");
  }

  private static List<String> parts(String text) {
    return WORD_OR_GAP.matcher(text).results().map(MatchResult::group).toList();
  }

  private static boolean varies(String part) {
    return part.chars().anyMatch(c -> c >= '0' && c <= '9');
  }
}
