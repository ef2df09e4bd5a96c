@import dev.delayq.Pending
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Across
@import dev.delayq.console.internal.view.Keyed
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.List
@import java.util.Optional
@param Visit v
@param List<String> queues
@param String prefix
@param Optional<Answer<Across<Keyed>>> found
@param boolean hasHistory
@template.part.layout(v = v, section = "search", title = "Search", content = @`
  <h1>Search</h1>
  @template.part.filter(v, "search", queues, prefix, "customer-42")
  <section class="card">
    @if(found.isEmpty())
      <div class="empty">
        <h3>Find a message by its key</h3>
        <p>Type the start of a key, or search with nothing to list what is due soonest.</p>
      </div>
    @else
      @template.part.unanswered(found.get())
      @for(var across : found.get().value().stream().toList())
        !{var page = Paged.of(across.items(), v);}
        @template.part.problems(across.problems())
        @if(page.total() == 0 && across.problems().isEmpty())
          <div class="empty">
            <h3>No pending key matches</h3>
            <p>Keys are case-sensitive. A message is listed if it was scheduled with a key, until it is handled or cancelled.</p>
          </div>
        @elseif(page.total() > 0)
          <table>
            <thead><tr><th>Key</th><th>Queue</th><th>State</th><th>Due</th></tr></thead>
            <tbody>
              @for(Keyed keyed : page.items())
                !{Pending pending = keyed.pending();}
                <tr>
                  <td><a class="mono" href="${keyed.address().link("message")}">${Words.visible(pending.key())}</a></td>
                  <td data-label="Queue">${keyed.queue()}</td>
                  <td data-label="State">
                    <span class="badge ${Words.lower(pending.state())}">${Words.name(pending.state())}</span>
                    @if(pending.attempt() > 1)<small>attempt ${pending.attempt()}</small>@endif
                  </td>
                  <td data-label="Due">@if(pending.dueAt().isPresent())@template.part.when(v, pending.dueAt().get())@else–@endif</td>
                </tr>
              @endfor
            </tbody>
          </table>
          @template.part.pager(v, page)
          @if(across.cut())
            <p class="note info">These are the ${Words.number(page.total())} that are due soonest. Type more of the key to find others.</p>
          @endif
        @endif
      @endfor
    @endif
  </section>
  @if(!prefix.isEmpty())
    <section class="card stack">
      <h2>Not in the list? It may have run already</h2>
      @if(hasHistory)
        <p class="muted">The history has what happened to a whole key or id, such as <span class="mono">${Words.visible(prefix)}</span>.</p>
        <div class="row">
          <a class="button" href="${Query.link("history", "key", prefix, "queue", v.query().text("queue"))}">History of this key</a>
          <a class="button" href="${Query.link("history", "id", prefix, "queue", v.query().text("queue"))}">History of this id</a>
        </div>
      @else
        <p class="muted">That needs history. Turn it on with <code>history(retention)</code> on the queue's builder, or <code>delayq.history</code> in Spring.</p>
      @endif
    </section>
  @endif
`)
