package dev.delayq.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.inspect.ErrorGroups;
import dev.delayq.inspect.ErrorGroups.Group;
import dev.delayq.inspect.support.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** The largest groups of parked messages, as text and as JSON. */
record ErrorGroupsView(ErrorGroups groups, int limit) {
  ObjectNode addTo(ObjectNode json) {
    ArrayNode array = json.put("matched", groups.matched()).putArray("groups");
    for (Group group : groups.largest(limit)) {
      array
          .addObject()
          .put("error", group.error())
          .put("count", group.count())
          .put("firstParkedAt", group.first().toString())
          .put("lastParkedAt", group.last().toString())
          .put("exampleId", group.exampleId());
    }
    return json;
  }

  List<String> lines() {
    List<Group> largest = groups.largest(limit);
    List<String> lines = new ArrayList<>();
    for (Group group : largest) {
      Instant first = group.first().truncatedTo(ChronoUnit.SECONDS);
      Instant last = group.last().truncatedTo(ChronoUnit.SECONDS);
      lines.add(Text.count(group.count(), "message") + ", such as " + group.exampleId());
      lines.add("  parked  " + first + (first.equals(last) ? "" : " to " + last));
      lines.addAll(ParkedView.errorLines(group.error()));
      lines.add("");
    }
    long matched = groups.matched();
    long shown = largest.stream().mapToLong(Group::count).sum();
    String rest = shown == matched ? "" : ", and " + Text.number(matched - shown) + " not shown";
    lines.add(
        Text.count(shown, "parked message")
            + " in "
            + Text.count(largest.size(), "group")
            + rest
            + ".");
    return lines;
  }
}
