@import dev.delayq.console.internal.view.Visit
@import java.util.List
@param Visit v
@param List<String> queues
@param String label
@param String look = null
<%-- A reading that may do harm counts as an action. --%>
@if(v.mayAct())
  @template.part.button(v, "look", v.consent(queues), label, look)
@else
  <p>That takes the right to act. With the management API, anybody who may look sees them.</p>
@endif
