@import dev.delayq.console.internal.parked.Choice
@import dev.delayq.console.internal.parked.Group
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.ParkedLook
@import dev.delayq.console.internal.view.Visit
@import java.util.List
@import java.util.Optional
@param Visit v
@param List<ParkedLook> looks
@param Optional<Group> found
@template.part.layout(v = v, section = "parked", title = "Parked", content = @`
  <div class="head">
    <div>
      <small><a href="${Query.link("parked", "queue", v.query().text("queue"))}">Parked</a> /</small>
      <h1>${found.map(group -> Words.count(group.count(), "message")).orElse("Messages")} with this error</h1>
    </div>
    @if(found.isPresent())@template.part.groupActions(v, found.get())@endif
  </div>
  @template.part.looks(v, looks)
  @if(found.isPresent())
    !{Group group = found.get();}
    !{var page = Paged.of(group.entries(), v);}
    <section class="card stack">
      <pre>${Words.visible(group.error())}</pre>
      <small>Parked from ${v.time(group.first())} until ${v.time(group.last())}. A star stands for a word that varies.</small>
    </section>
    <section class="card">
      <table>
        <thead><tr><th>Message</th><th>Queue</th><th>Parked</th><th class="number">Attempts</th></tr></thead>
        <tbody>
          @for(var entry : page.items())
            <tr>
              <td>
                <a class="mono" href="${Choice.ofMessage(entry.queue(), entry.id(), entry.parkedAt()).link("parked-message")}">${Words.visible(entry.key() == null ? entry.id() : entry.key())}</a>
                @if(entry.whole() != null)
                  <small><bdi>${Words.visible(Words.shorten(entry.whole().error().lines().findFirst().orElse(""), 120))}</bdi></small>
                @endif
              </td>
              <td data-label="Queue">${entry.queue()}</td>
              <td data-label="Parked">@template.part.when(v, entry.parkedAt())</td>
              <td class="number" data-label="Attempts">${entry.attempts()}</td>
            </tr>
          @endfor
        </tbody>
      </table>
      @template.part.pager(v, page)
      @if(page.total() < group.count())
        <p class="note info">Only the oldest ${Words.number(page.total())} are listed. An action on the group takes all ${Words.number(group.count())}.</p>
      @endif
    </section>
  @elseif(looks.stream().allMatch(look -> look.answer().value().isPresent()))
    <div class="card empty">
      <h3>No parked message has this error any more</h3>
      <p><a href="parked">See what else is parked</a></p>
    </div>
  @endif
`)
