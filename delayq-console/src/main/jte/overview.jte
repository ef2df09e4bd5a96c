@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Checkup
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.QueueRow
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.List
@param Visit v
@param List<QueueRow> rows
@param Answer<Checkup> checkup
@template.part.layout(v = v, section = "overview", title = "Overview", content = @`
  <h1>Overview</h1>
  @if(rows.isEmpty())
    <div class="card empty">
      <h3>There are no delay queues yet</h3>
      <p>One appears here when an application has built it. If you expected some, check the virtual host.</p>
    </div>
  @else
    <dl class="tiles">
      @template.part.tile("Waiting", QueueRow.waiting(rows), "not yet due")
      @template.part.tile("Ready", QueueRow.sum(rows, row -> row.summary().ready()), "due, not yet taken")
      @template.part.tile("Parked", QueueRow.sum(rows, QueueRow::parked), "given up on", "parked")
      @template.part.tile("Consumers", QueueRow.sum(rows, row -> row.summary().consumers()), "on " + Words.count(rows.size(), "queue"))
    </dl>
    @template.part.packs(rows)
    !{var page = Paged.of(rows, v);}
    <section class="card" id="queues">
      <table>
        <thead>
          <tr>
            <th>Queue</th>
            <th class="number">Waiting</th>
            <th class="number">Ready</th>
            <th class="number">Parked</th>
            <th class="number">Consumers</th>
            <th>Condition</th>
          </tr>
        </thead>
        <tbody>
          @for(QueueRow row : page.items())
            <tr>
              <td><a href="${Query.link("queue", "name", row.name())}">${row.name()}</a></td>
              <td class="number" data-label="Waiting">
                @if(row.summary().shared().isEmpty())
                  @template.part.count(row.summary().waiting())
                @else
                  <span class="muted" title="The broker counts the queues that share wait queues only together">shared</span>
                @endif
              </td>
              <td class="number" data-label="Ready">@template.part.count(row.summary().ready())</td>
              <td class="number" data-label="Parked">@template.part.count(row.parked(), Query.link("parked", "queue", row.name()))</td>
              <td class="number" data-label="Consumers">@template.part.count(row.summary().consumers())</td>
              <td><div class="row">@template.part.condition(row)</div></td>
            </tr>
          @endfor
        </tbody>
      </table>
      @template.part.pager(v, page)
    </section>
    <section class="card" id="doctor">
      <header>
        <h2>The doctor's findings</h2>
        @if(checkup.value().isPresent())<small>Examined ${v.relative(checkup.asOf())}</small>@endif
      </header>
      @template.part.unanswered(checkup)
      @if(checkup.value().isPresent())@template.part.checkup(v, checkup.value().get())@endif
    </section>
  @endif
`)
