@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Happening
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.Range
@import dev.delayq.console.internal.view.Timeline
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.Optional
@param Visit v
@param Optional<Answer<Timeline>> asked
@param boolean namesKeys
<section class="card" id="timeline">
  <header>
    <h2>What happened</h2>
    @if(asked.isPresent())@template.part.ranges(v, Range.of(v, Range.WEEK))@endif
  </header>
  @if(asked.isEmpty())
    @template.part.needsHistory("each attempt and how it ended")
  @else
    @template.part.unanswered(asked.get())
    @for(Timeline timeline : asked.get().value().stream().toList())
      !{var page = Paged.of(timeline.events(), v);}
      <div class="stack">
        @template.part.problems(timeline.problems())
        @if(page.total() == 0 && timeline.problems().isEmpty())
          <div class="empty">
            <h3>Nothing in this time</h3>
            <p>Look further back, or check that the key or id is whole and exact. A job's key is <code>delayq-job:NAME</code>.</p>
          </div>
        @endif
        <ol class="timeline">
          @for(Happening event : page.items())
            <li class="stack ${Words.lower(event.kind())}">
              <div>
                <div class="row">
                  <strong>${Words.name(event.kind())}</strong>
                  <span>${v.relative(event.at())}</span>
                  <small><time>${v.time(event.at())}</time></small>
                </div>
                <small>
                  ${event.queue()}
                  @if(namesKeys && event.key().isPresent())
                    · key <a class="mono" href="${Query.link("message", "queue", event.queue(), "key", event.key().get())}">${Words.visible(event.key().get())}</a>
                  @endif
                  @if(event.id().isPresent()) · id <span class="mono">${Words.visible(event.id().get())}</span>@endif
                  @if(event.attempt() > 0) · attempt ${event.attempt()}@endif
                  @if(event.lateness().isPresent()) · began ${Words.duration(event.lateness().get())} late@endif
                  @if(event.dueAt().isPresent()) · due <time>${v.time(event.dueAt().get())}</time>@endif
                </small>
              </div>
              @if(event.detail().isPresent())<pre>${Words.visible(event.detail().get())}</pre>@endif
              @if(event.payload().isPresent())
                <details>
                  <summary>Body and headers</summary>
                  <div class="stack">@template.part.payload(event.payload().get())</div>
                </details>
              @endif
            </li>
          @endfor
        </ol>
        @if(timeline.omitted() > 0)
          <small>Left out: ${Words.count(timeline.omitted(), "earlier event")}.</small>
        @endif
        @for(var each : timeline.coverage().entrySet())
          @template.part.coverage(v, each.getKey(), each.getValue())
        @endfor
      </div>
      @template.part.pager(v, page)
    @endfor
  @endif
</section>
