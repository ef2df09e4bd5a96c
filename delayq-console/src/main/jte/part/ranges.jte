@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Range
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Range chosen
<nav class="ranges" aria-label="How far back">
  @for(Range range : Range.values())
    <a href="${v.here("range", Words.lower(range))}" aria-current="${range == chosen ? "true" : null}">${range.label()}</a>
  @endfor
</nav>
