@import dev.delayq.Pending
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Keyed
@import dev.delayq.console.internal.view.Payload
@import dev.delayq.console.internal.view.Timeline
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import dev.delayq.inspect.Fleet
@import java.time.ZoneId
@import java.util.Optional
@param Visit v
@param Fleet.Summary queue
@param String key
@param Optional<Keyed> found
@param Optional<Answer<Optional<Payload>>> payload
@param Optional<Answer<Timeline>> timeline
@template.part.layout(v = v, section = "search", title = key, content = @`
  !{boolean waits = found.filter(each -> !each.repeats() && each.pending().state() == Pending.State.WAITING).isPresent();}
  <div class="head">
    <div>
      <small><a href="search">Search</a> / <a href="${Query.link("queue", "name", queue.name())}">${queue.name()}</a> /</small>
      <h1 class="mono">${Words.visible(key)}</h1>
    </div>
    @if(v.mayAct() && found.isPresent())
      !{Keyed keyed = found.get();}
      <div class="row">
        @if(keyed.repeats())
          @template.part.button(v, "trigger", keyed.target(), "Run now", "primary")
        @elseif(waits && queue.hasHistory())
          @template.part.button(v, "run-now", keyed.target(), "Run now", "primary")
          <a class="button" href="${keyed.address().link("move")}">Move</a>
        @endif
        <a class="button danger" href="${keyed.address().link("cancel")}">${keyed.repeats() ? "End" : "Cancel"}</a>
      </div>
    @endif
  </div>
  @if(found.isEmpty())
    <p class="note plain">This key has no message now. It was handled or cancelled, or never scheduled.</p>
  @else
    !{Pending pending = found.get().pending();}
    <div class="pair">
      <section class="card" id="state">
        <header><h2>Now</h2><span class="badge ${Words.lower(pending.state())}">${Words.name(pending.state())}</span></header>
        <div class="stack">
          <dl class="facts">
            @if(pending.dueAt().isPresent())<dt>Due</dt><dd>@template.part.when(v, pending.dueAt().get())</dd>@endif
            @if(found.get().repeats())
              <dt>Rule</dt>
              <dd><span class="mono">${Words.visible(found.get().rule())}</span> ${pending.zone().map(ZoneId::getId).orElse("")}</dd>
            @endif
            <dt>Attempt</dt><dd>${pending.attempt()}</dd>
            @if(pending.id().isPresent())<dt>Id</dt><dd class="mono">${Words.visible(pending.id().get())}</dd>@endif
          </dl>
          @if(v.mayAct() && waits && !queue.hasHistory())
            <small>Running it now and moving it need history, which keeps a copy of the message.</small>
          @endif
        </div>
      </section>
      <section class="card" id="body">
        <header><h2>Body</h2></header>
        @if(pending.state() == Pending.State.PARKED && !found.get().repeats())
          <div class="empty">
            <p>It was given up on, and is in the parked queue with its error.</p>
            <a class="button" href="${found.get().address().plus("id", pending.id().orElse("")).link("parked-message")}">Open the parked message</a>
          </div>
        @elseif(found.get().job().isPresent())
          <div class="empty"><p>A recurring job has no body.</p></div>
        @elseif(!v.rights().seesBodies())
          <div class="empty"><p>This console hides bodies and headers.</p></div>
        @elseif(!queue.hasHistory())
          @template.part.needsHistory("the body of a waiting message")
        @elseif(payload.isPresent())
          @template.part.unanswered(payload.get())
          @for(var kept : payload.get().value().stream().toList())
            @if(kept.isPresent())
              <div class="stack">@template.part.payload(kept.get())</div>
            @else
              <div class="empty"><p>The history does not have this message. It is older than the history, has over 1 MiB, or came from a client without history.</p></div>
            @endif
          @endfor
        @endif
      </section>
    </div>
  @endif
  @template.part.timeline(v, timeline, false)
`)
