@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Failure
@param Visit v
@param Failure failure
@template.part.layout(v = v, section = "", title = failure.title(), content = @`
  <section class="card stack narrow" role="alert">
    <div><span class="badge ${failure.status() >= 500 ? "error" : "warning"}">Error ${failure.status()}</span></div>
    <h1>${failure.title()}</h1>
    <p>${Words.visible(failure.detail())}</p>
    @if(v.reloadSeconds().isPresent())
      <p class="muted">This page tries again by itself.</p>
    @elseif(!v.rights().name().isEmpty())
      <div><a class="button" href="./">Go to the overview</a></div>
    @endif
  </section>
`)
