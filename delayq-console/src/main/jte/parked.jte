@import dev.delayq.console.internal.parked.Group
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.ParkedLook
@import dev.delayq.console.internal.view.Visit
@import java.util.List
@param Visit v
@param List<ParkedLook> looks
@param List<Group> groups
!{String only = v.query().text("queue");}
!{var page = Paged.of(groups, v);}
@template.part.layout(v = v, section = "parked", title = "Parked", content = @`
  <div class="head">
    <div>
      <h1>Parked${only.isEmpty() ? "" : " in " + only}</h1>
      <p class="muted">Messages that were given up on, grouped by their error.</p>
    </div>
    @if(!only.isEmpty())<a class="button" href="parked">Show all queues</a>@endif
  </div>
  @template.part.looks(v, looks)
  @if(page.total() > 0)
    <section class="card">
      <table>
        <thead><tr><th>Error</th><th class="number">Messages</th><th>Queues</th><th>Last parked</th>@if(v.mayAct())<th></th>@endif</tr></thead>
        <tbody>
          @for(Group group : page.items())
            <tr>
              <td><a class="mono lines" href="${Query.link("parked-group", "group", group.name(), "queue", only)}">${group.error().isBlank() ? "(no reason)" : Words.visible(Words.shorten(group.error(), 300))}</a></td>
              <td class="number" data-label="Messages"><b>${Words.number(group.count())}</b></td>
              <td data-label="Queues">${Words.some(group.parts().stream().map(part -> part.queue()).toList())}</td>
              <td data-label="Last parked">@template.part.when(v, group.last())</td>
              @if(v.mayAct())<td class="actions">@template.part.groupActions(v, group)</td>@endif
            </tr>
          @endfor
        </tbody>
      </table>
      @template.part.pager(v, page)
    </section>
  @elseif(looks.stream().allMatch(look -> look.count() == 0 && look.answer().value().isPresent()))
    <div class="card empty">
      <h3>Nothing is parked</h3>
      <p>A message comes here when its last attempt fails. You can then read, edit, replay or discard it.</p>
    </div>
  @endif
`)
