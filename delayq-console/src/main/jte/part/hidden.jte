@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Query target
@for(var field : v.formFields().entrySet())
  <input type="hidden" name="${field.getKey()}" value="${field.getValue()}">
@endfor
<input type="hidden" name="target" value="${target.toString()}">
