@import dev.delayq.inspect.Fleet
@param String label
@param Fleet.Count count
@param String hint
@param String link = null
<div class="card">
  <dt>${label}</dt>
  <dd>
    @template.part.count(count, link)
    <small>${count.whyUnknown().isEmpty() ? hint : count.whyUnknown()}</small>
  </dd>
</div>
