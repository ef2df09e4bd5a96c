@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Progress
@import java.util.Optional
@param Visit v
@param String words
@param Optional<Progress> progress
@template.part.layout(v = v, section = "", title = "Under way", content = @`
  <section class="card stack narrow">
    @if(progress.isPresent())
      <h1>Under way</h1>
      @template.part.progress(progress.get())
      <p>It goes on if you leave this page.</p>
      <small>You asked to ${words}.</small>
    @else
      <h1>This instance does not know that action</h1>
      <p>Another instance may be carrying it out, so this page keeps asking. If the console has restarted, see its log.</p>
    @endif
  </section>
`)
