@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Bars
@import dev.delayq.console.internal.view.Covered
@import dev.delayq.console.internal.view.Outcomes
@import dev.delayq.console.internal.view.QueueRow
@import dev.delayq.console.internal.view.Range
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.List
@import java.util.Objects
@import java.util.Optional
@param Visit v
@param QueueRow row
@param Answer<Bars> due
@param Bars stays
@param Range range
@param Optional<Answer<Covered<Outcomes>>> outcomes
!{var queue = row.summary();}
!{Query target = Query.of("queue", row.name());}
@template.part.layout(v = v, section = "overview", title = row.name(), content = @`
  <div class="head">
    <div>
      <small><a href="./">Queues</a> /</small>
      <div class="row"><h1>${row.name()}</h1>@template.part.condition(row)</div>
    </div>
    <div class="row">
      <a class="button" href="${target.link("search")}">List its keys</a>
      @if(v.mayAct() && !row.isPaused())@template.part.button(v, "pause", target, "Pause")@endif
      @if(v.mayAct() && !Objects.equals(queue.pauses().queue(), false))
        @template.part.button(v, "resume", target, "Resume", "primary")
      @endif
    </div>
  </div>
  <dl class="tiles">
    @template.part.tile("Waiting", QueueRow.waiting(List.of(row)), queue.shared().isEmpty() ? "not yet due" : "with the others that share its wait queues")
    @template.part.tile("Ready", queue.ready(), "due, not yet taken")
    @template.part.tile("Parked", row.parked(), "given up on", target.link("parked"))
    @template.part.tile("Consumers", queue.consumers(), "in all processes")
  </dl>
  @template.part.packs(List.of(row))
  !{long keyed = due.value().map(Bars::total).orElse(0L);}
  <section class="card" id="due">
    <header>
      <h2>When messages fall due</h2>
      @if(keyed > 0)<small>${Words.count(keyed, "message")} with a key, apart from jobs and schedules</small>@endif
    </header>
    @template.part.unanswered(due)
    @if(keyed > 0)
      <div class="stack">@template.part.bars(due.value().get())</div>
    @elseif(due.value().isPresent() && stays.total() == 0)
      <div class="empty">
        <h3>No message with a key is waiting</h3>
        <p>Schedule one with <code>withKey(…)</code>, and it can be charted, found and cancelled here. Jobs and schedules are under <a href="${target.link("recurring")}">Recurring</a>.</p>
      </div>
    @endif
    <%-- A few timers and cancelled messages wait too, and are not worth a second chart. Packs may hide any number. --%>
    @if(due.value().isPresent() && (stays.packs() || stays.total() > keyed + keyed / 10))
      <div class="stack">
        <div>
          <h3>All waiting ${stays.packs() ? "packs" : "messages"}, by the length of their wait queue</h3>
          <small>Only a key tells when a message is due. One that leaves its wait queue is due, or goes on to a longer one.</small>
        </div>
        @template.part.bars(stays)
      </div>
    @endif
  </section>
  @if(outcomes.isEmpty())
    <section class="card" id="outcomes">
      <header><h2>Outcomes and lateness</h2></header>
      @template.part.needsHistory("how attempts ended and how late they began")
    </section>
  @else
    <div class="head">
      <h2>In the last ${range.label()}</h2>
      @template.part.ranges(v, range)
    </div>
    @if(outcomes.get().value().isEmpty())
      <div class="card">@template.part.unanswered(outcomes.get())</div>
    @else
      !{Outcomes chart = outcomes.get().value().get().value();}
      @if(chart.largestColumn() == 0)
        <div class="card empty" id="outcomes">
          <h3>No attempt ended in this time</h3>
          <p>Look further back. If messages are ready, check that a consumer runs and has history turned on.</p>
        </div>
      @else
        <div class="pair">
          <section class="card" id="outcomes">
            <header>
              <h2>Outcomes</h2>
              <small>up to ${Words.number(chart.largestColumn())} in ${Words.duration(chart.step())}</small>
            </header>
            <div class="stack">
              <ul class="legend">
                @for(var kind : Outcomes.KINDS)
                  <li class="${Words.lower(kind)}">${Words.name(kind)} <b>${Words.number(chart.total(kind))}</b></li>
                @endfor
              </ul>
              <div>
                <svg class="series" viewBox="0 0 ${Outcomes.COLUMNS} 100" preserveAspectRatio="none" role="img" aria-label="Outcomes over time">
                  @for(var block : chart.blocks())
                    <rect class="${Words.lower(block.kind())}" x="${block.column()}.1" y="${block.top()}" width="0.8" height="${block.height()}">
                      <title>${Words.number(block.count())} ${Words.lower(block.kind())} from ${v.time(block.from())}</title>
                    </rect>
                  @endfor
                </svg>
                <div class="axis"><span>${range.label()} ago</span><span>${v.relative(outcomes.get().asOf())}</span></div>
              </div>
            </div>
          </section>
          <section class="card" id="lateness">
            <header><h2>Lateness</h2><small>from the due time to the handler's start</small></header>
            <div class="stack">@template.part.bars(chart.lateness())</div>
          </section>
        </div>
      @endif
      @template.part.coverage(v, row.name(), outcomes.get().value().get().coverage())
    @endif
  @endif
`)
