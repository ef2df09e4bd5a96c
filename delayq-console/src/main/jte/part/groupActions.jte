@import dev.delayq.console.internal.parked.Group
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Group group
@if(v.mayAct())
  !{Query address = Query.of("group", group.name(), "queue", v.query().text("queue"));}
  <div class="row">
    <a class="button" href="${address.link("replay-group")}">Replay all</a>
    <a class="button danger" href="${address.link("discard-group")}">Discard all</a>
  </div>
@endif
