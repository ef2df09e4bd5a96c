@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.QueueRow
@import dev.delayq.inspect.Fleet
@param String label
@param Fleet.Count count
@param String hint
@param String link = null
<div class="card">
  <dt>${label}</dt>
  <dd>
    @if(link != null && QueueRow.isPositive(count))
      <a class="error" href="${link}">${Words.number(count.value())}</a>
    @else
      @template.part.count(count)
    @endif
    <small>${count.whyUnknown().isEmpty() ? hint : count.whyUnknown()}</small>
  </dd>
</div>
