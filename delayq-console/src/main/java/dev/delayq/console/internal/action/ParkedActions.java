package dev.delayq.console.internal.action;

import dev.delayq.Message;
import dev.delayq.console.internal.page.ParkedPages;
import dev.delayq.console.internal.parked.Choice;
import dev.delayq.console.internal.parked.ParkedQueues;
import dev.delayq.console.internal.parked.Passes;
import dev.delayq.console.internal.text.BodyEdit;
import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.view.Done;
import dev.delayq.console.internal.view.Done.What;
import dev.delayq.console.internal.view.Visit;
import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Progress;
import java.util.List;
import java.util.stream.Collectors;

/** The actions on one parked message, or on a group. */
public final class ParkedActions {
  private interface Call {
    long on(Passes passes, Choice choice, Progress progress);
  }

  private final ParkedQueues parked;

  public ParkedActions(ParkedQueues parked) {
    this.parked = parked;
  }

  public Action replay(Query target) {
    return action("replay", target, What.REPLAYED, Passes::replay);
  }

  public Action discard(Query target) {
    return action("discard", target, What.DISCARDED, Passes::discard);
  }

  public Action edit(Visit visit, Query target) {
    ParkedPages.requireBodies(visit);
    BodyEdit edit = BodyEdit.valueOf(target.required("as"));
    if (visit.query().all("body").isEmpty()) {
      throw new IllegalArgumentException("The form has no body.");
    }
    String typed = visit.query().text("body");
    try {
      // What fits depends only on the charset. So a mistake costs neither a pass nor what was
      // typed.
      Message blank = Message.of(new byte[0]);
      String type = target.text("type");
      var unused = edit.apply(type.isEmpty() ? blank : blank.withContentType(type), typed);
    } catch (IllegalArgumentException unfit) {
      throw new Action.Mistyped(
          ParkedPages.editForm(visit, target, typed, Failure.of(unfit).detail()));
    }
    return action(
        "edit and replay",
        target.without("part"),
        What.REPLAYED,
        (passes, choice, progress) ->
            passes.replay(choice, message -> edit.apply(message, typed), progress));
  }

  private Action action(String verb, Query target, What what, Call call) {
    List<Choice> choices = Choice.in(target);
    return new Action(
        choices.stream()
            .map(choice -> choice.words() + " of " + Words.quote(choice.queue()))
            .collect(Collectors.joining(" and ", verb + " ", "")),
        true,
        "parked",
        Query.of(),
        progress -> {
          long count = 0;
          for (Choice choice : choices) {
            try {
              count += call.on(parked.passes(choice.queue()), choice, progress);
            } catch (Failure failure) {
              throw count == 0
                  ? failure
                  : failure.and(
                      "Before that it had %s %s of other queues."
                          .formatted(Words.lower(what), Words.count(count, "message")));
            }
          }
          return new Done(what, count, choices.stream().mapToLong(Choice::count).sum());
        });
  }
}
