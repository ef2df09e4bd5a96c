@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param String action
@param Query target
@param String label
@param String look = null
<form method="post" action="${action}">
  @template.part.hidden(v, target)
  <button class="${look}">${label}</button>
</form>
