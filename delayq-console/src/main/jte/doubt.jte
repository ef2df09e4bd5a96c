@import dev.delayq.console.internal.view.Visit
@param Visit v
@param String why
@template.part.layout(v = v, section = "parked", title = "Read the parked queue?", content = @`
  <section class="card stack narrow">
    <h1>Read the parked queue?</h1>
    <p>@template.part.doubt(why)</p>
    <div><a class="button primary" href="${v.consentLink()}">Read it now</a></div>
  </section>
`)
