@import dev.delayq.console.internal.text.Words
@import dev.delayq.inspect.Fleet
@param Fleet.Count count
@if(count.value() == null)
  <span class="muted" title="${count.whyUnknown()}">–</span>
@else
  <span class="${count.value() == 0 ? "muted" : null}">${Words.number(count.value())}</span>
@endif
