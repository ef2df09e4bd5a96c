@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Visit
@import java.time.ZoneId
@import java.util.List
@import java.util.TreeSet
@param Visit v
@param Query target
@param Query typed
@param String error
@template.part.layout(v = v, section = "search", title = "Move a message", content = @`
  <section class="card stack narrow">
    <h1>Move this message</h1>
    <dl class="facts">
      <dt>Queue</dt><dd>${target.text("queue")}</dd>
      <dt>Key</dt><dd class="mono">${Words.visible(target.text("key"))}</dd>
      @if(target.instant("due").isPresent())<dt>Due</dt><dd>@template.part.when(v, target.instant("due").get())</dd>@endif
    </dl>
    @if(!error.isEmpty())<p class="note error" role="alert">${error}</p>@endif
    <h2>To a time</h2>
    <form class="fields" method="post" action="move">
      @template.part.hidden(v, target)
      <label class="wide">Date and time <input type="datetime-local" name="time" value="${typed.text("time")}" required></label>
      <label>Time zone <input name="zone" list="zones" value="${typed.text("zone").isEmpty() ? v.zone().getId() : typed.text("zone")}" autocapitalize="none" required></label>
      <button class="primary">Move to this time</button>
    </form>
    <h2>Or to a delay from now</h2>
    <form class="fields" method="post" action="move">
      @template.part.hidden(v, target)
      <label>Delay <input type="number" name="amount" min="0" step="any" value="${typed.text("amount")}" required></label>
      <label>Unit
        <select name="unit">
          @for(String unit : List.of("minutes", "hours", "days"))
            <option value="${unit}" selected="${unit.equals(typed.text("unit"))}">${unit}</option>
          @endfor
        </select>
      </label>
      <button class="primary">Move to this delay</button>
    </form>
    <small>It keeps its id and its body, and starts again at attempt 1.</small>
    <div><a class="button" href="${Query.link("message", "queue", target.text("queue"), "key", target.text("key"))}">Go back</a></div>
    <datalist id="zones">
      @for(String zone : new TreeSet<>(ZoneId.getAvailableZoneIds()))@if(zone.matches("UTC|(?!Etc|System).*/.*"))<option value="${zone}"></option>@endif@endfor
    </datalist>
  </section>
`)
