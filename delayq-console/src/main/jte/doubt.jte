@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Failure
@import java.util.List
@import java.util.Optional
@param Visit v
@param String why
@param Optional<Failure> lastTime
@template.part.layout(v = v, section = "parked", title = "Read the parked queue?", content = @`
  <section class="card stack narrow">
    <h1>Read the parked queue?</h1>
    @if(lastTime.isPresent())
      <p class="note error"><strong>${lastTime.get().title()}.</strong> ${Words.visible(lastTime.get().detail())}</p>
    @endif
    <p>@template.part.doubt(why)</p>
    @template.part.consent(v, List.of(), "Read it now", "primary")
  </section>
`)
