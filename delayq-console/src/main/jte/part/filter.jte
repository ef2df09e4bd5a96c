@import dev.delayq.console.internal.view.Visit
@import java.util.List
@param Visit v
@param String action
@param List<String> queues
@param String prefix
@param String example
<form class="fields" action="${action}" role="search">
  <label class="wide">Key starts with
    <input type="search" name="q" value="${prefix}" placeholder="${example}" autocapitalize="none" autocomplete="off" spellcheck="false">
  </label>
  <label>Queue
    <select name="queue">
      <option value="">All queues</option>
      @for(String queue : queues)
        <option value="${queue}" selected="${queue.equals(v.query().text("queue"))}">${queue}</option>
      @endfor
    </select>
  </label>
  <button class="primary">Search</button>
</form>
