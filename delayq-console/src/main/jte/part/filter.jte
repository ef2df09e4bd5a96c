@import dev.delayq.console.internal.view.Visit
@import java.util.List
@param Visit v
@param String action
@param List<String> queues
@param String prefix
@param String example
<%-- A page that loads itself again would erase what is typed. --%>
!{boolean reloads = v.reloadSeconds().isPresent();}
<form class="fields" action="${action}" role="search">
  <label class="wide">Key starts with
    <input type="search" name="q" value="${prefix}" placeholder="${example}" autocapitalize="none" autocomplete="off" spellcheck="false" disabled="${reloads}">
  </label>
  <label>Queue
    <select name="queue" disabled="${reloads}">
      <option value="">All queues</option>
      @for(String queue : queues)
        <option value="${queue}" selected="${queue.equals(v.query().text("queue"))}">${queue}</option>
      @endfor
    </select>
  </label>
  @if(reloads)
    <a class="button" href="${v.here("still", 1)}">Change the search</a>
  @else
    <button class="primary">Search</button>
  @endif
</form>
