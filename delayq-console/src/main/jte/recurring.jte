@import dev.delayq.Pending
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Across
@import dev.delayq.console.internal.view.Happening
@import dev.delayq.console.internal.view.Keyed
@import dev.delayq.console.internal.view.LastResults
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.Series
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.time.ZoneId
@import java.util.List
@import java.util.Objects
@import java.util.Optional
@param Visit v
@param List<String> queues
@param String prefix
@param Answer<Across<Keyed>> listed
@param Paged<Series> page
@param Answer<LastResults> results
@template.part.layout(v = v, section = "recurring", title = "Recurring", content = @`
  <div class="head">
    <div>
      <h1>Recurring</h1>
      <p class="muted">Jobs are part of the code, and schedules are data. A schedule is paused only with its queue.</p>
    </div>
  </div>
  !{boolean filtered = !prefix.isEmpty() || !v.query().text("queue").isEmpty();}
  @if(filtered || page.total() > page.items().size())
    @template.part.filter(v, "recurring", queues, prefix, "delayq-job:")
  @endif
  <section class="card">
    @template.part.unanswered(listed)
    @for(var across : listed.value().stream().toList())
      @template.part.problems(across.problems())
      @if(page.total() == 0 && across.problems().isEmpty())
        <div class="empty">
          <h3>${filtered ? "Nothing that repeats matches" : "Nothing repeats yet"}</h3>
          <p>Start a job with <code>recurring(…)</code>, or a schedule with <code>repeat(…)</code>.</p>
        </div>
      @elseif(page.total() > 0)
        <table>
          <thead><tr><th>Name</th><th>Rule</th><th>Next run</th><th>Last result</th>@if(v.mayAct())<th></th>@endif</tr></thead>
          <tbody>
            @for(Series series : page.items())
              !{Keyed keyed = series.keyed();}
              !{Pending pending = keyed.pending();}
              !{Optional<Happening> last = results.value().flatMap(all -> all.of(keyed));}
              <tr>
                <td>
                  <a class="mono" href="${keyed.address().link("message")}">${Words.visible(keyed.job().orElse(pending.key()))}</a>
                  @if(series.isPaused())<span class="badge warning">Paused</span>@endif
                  @if(Objects.equals(series.queue().pauses().queue(), true))<span class="badge warning">Queue paused</span>@endif
                  @if(pending.state() == Pending.State.RUNNING)<span class="badge running">Running</span>@endif
                  <small>${keyed.job().isPresent() ? "Job" : "Schedule"} of <a href="${Query.link("queue", "name", keyed.queue())}">${keyed.queue()}</a></small>
                </td>
                <td data-label="Rule">
                  <span class="mono">${Words.visible(keyed.rule())}</span>
                  <small>${pending.zone().map(ZoneId::getId).orElse("")}</small>
                </td>
                <td data-label="Next run">@if(pending.dueAt().isPresent())@template.part.when(v, pending.dueAt().get())@else None@endif</td>
                <td data-label="Last result">
                  @if(last.isPresent())
                    <span class="badge ${Words.lower(last.get().kind())}">${Words.name(last.get().kind())}</span>
                    <small><time title="${v.time(last.get().at())}">${v.relative(last.get().at())}</time></small>
                  @elseif(!series.queue().hasHistory())
                    <span class="muted">Needs history</span>
                  @elseif(results.value().filter(all -> all.byQueue().containsKey(keyed.queue())).isPresent())
                    <span class="muted" title="The history has no run in the last ${Words.duration(LastResults.REACH)}">None recorded</span>
                  @else
                    <span class="muted">…</span>
                  @endif
                </td>
                @if(v.mayAct())
                  <td class="actions">
                    <div class="row">
                      @template.part.button(v, "trigger", keyed.target(), "Run now")
                      @if(keyed.job().isPresent())
                        !{Query job = Query.of("queue", keyed.queue(), "job", keyed.job().get());}
                        @if(!series.isPaused())@template.part.button(v, "pause-job", job, "Pause")@endif
                        @if(series.mayBePaused())@template.part.button(v, "resume-job", job, "Resume")@endif
                      @endif
                      <a class="button danger" href="${keyed.address().link("cancel")}">End</a>
                    </div>
                  </td>
                @endif
              </tr>
            @endfor
          </tbody>
        </table>
        @template.part.pager(v, page)
        @if(across.cut())
          <p class="note info">These are the ${Words.number(page.total())} that run soonest. Search by key to find others.</p>
        @endif
        @template.part.unanswered(results)
      @endif
    @endfor
  </section>
  @for(LastResults all : results.value().stream().toList())
    @template.part.problems(all.problems())
    @for(var each : all.byQueue().entrySet())
      @template.part.coverage(v, each.getKey(), each.getValue().coverage())
    @endfor
  @endfor
`)
