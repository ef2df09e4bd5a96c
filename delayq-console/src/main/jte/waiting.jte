@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Progress
@param Visit v
@param Progress progress
@template.part.layout(v = v, section = "", title = "One moment", content = @`
  <section class="card stack narrow">
    <h1>One moment</h1>
    @template.part.progress(progress)
  </section>
`)
