@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.QueueRow
@param QueueRow row
@if(row.isPaused())<span class="badge warning">Paused</span>@endif
@if(row.hasNoConsumer())<span class="badge ${row.isStranded() ? "error" : "plain"}">No consumer</span>@endif
@if(row.late().isPresent())<span class="badge error">Over ${Words.duration(row.late().get())} late</span>@endif
@if(!row.summary().pauses().jobs().isEmpty())
  <span class="badge warning">${Words.count(row.summary().pauses().jobs().size(), "job")} paused</span>
@endif
@if(!row.isPaused() && QueueRow.isPositive(row.summary().consumers()) && row.late().isEmpty())
  @if(row.latenessKnown())
    <span class="badge good">Running</span>
  @else
    <span class="badge plain">Lateness unknown</span>
  @endif
@endif
