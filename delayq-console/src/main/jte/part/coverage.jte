@import dev.delayq.History
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param String queue
@param History.Coverage coverage
@if(!coverage.gaps().isEmpty())
  <div class="note warning">
    <strong>The history of ${queue} may lack events.</strong>
    @for(var gap : coverage.gaps().subList(0, Math.min(3, coverage.gaps().size())))
      <p>From ${v.time(gap.from())} until ${v.time(gap.until())}: ${Words.visible(gap.why())}</p>
    @endfor
    @if(coverage.gaps().size() > 3)
      <p>It has at least ${Words.count(coverage.gaps().size() - 3, "more gap")}.</p>
    @endif
  </div>
@endif
@if(coverage.begins().isPresent())
  <small>The history of ${queue} begins at ${v.time(coverage.begins().get())}.</small>
@endif
