@import dev.delayq.console.internal.text.Words
@import dev.delayq.inspect.Fleet
@import dev.delayq.inspect.support.Text
@param Fleet.Count count
@param String link = null
@if(count.value() == null)
  <span class="muted" title="${count.whyUnknown()}">–</span>
@elseif(link != null && count.value() > 0)
  <a class="error" href="${link}">${Words.number(count.value())}</a>
@else
  <span class="${count.value() == 0 ? "muted" : null}">${Words.number(count.value())}</span>
@endif
@if(count.packs())<span class="unit">${Text.mark(count.value(), true)}</span>@endif
