package dev.delayq.console.internal.parked;

import static java.util.Comparator.comparingLong;
import static java.util.Comparator.naturalOrder;

import dev.delayq.console.internal.parked.Snapshot.Entry;
import dev.delayq.console.internal.parked.Snapshot.Part;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The parked messages with errors that are alike, in any queues. */
public record Group(String name, List<Part> parts) {
  private static final Pattern WORD_OR_GAP = Pattern.compile("[\\w*-]+|[^\\w*-]+");

  /** The largest first. */
  public static List<Group> of(List<Snapshot> snapshots) {
    return snapshots.stream()
        .flatMap(snapshot -> snapshot.parts().stream())
        .collect(Collectors.groupingBy(Part::group, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(each -> new Group(each.getKey(), each.getValue()))
        .sorted(comparingLong(Group::count).reversed())
        .toList();
  }

  public long count() {
    return parts.stream().mapToLong(Part::count).sum();
  }

  public Instant first() {
    return parts.stream().map(Part::first).min(naturalOrder()).orElseThrow();
  }

  public Instant last() {
    return parts.stream().map(Part::last).max(naturalOrder()).orElseThrow();
  }

  public List<Entry> entries() {
    return parts.stream().flatMap(part -> part.entries().stream()).toList();
  }

  /** With a star also for each word that differs between the queues. */
  public String error() {
    return parts.stream().map(Part::error).reduce(Group::common).orElseThrow();
  }

  private static String common(String one, String other) {
    List<String> words = WORD_OR_GAP.matcher(one).results().map(MatchResult::group).toList();
    List<String> others = WORD_OR_GAP.matcher(other).results().map(MatchResult::group).toList();
    return IntStream.range(0, words.size())
        .mapToObj(i -> i < others.size() && words.get(i).equals(others.get(i)) ? words.get(i) : "*")
        .collect(Collectors.joining());
  }
}
