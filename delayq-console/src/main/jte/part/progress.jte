@import dev.delayq.console.internal.work.Progress
@param Progress progress
<div class="working" role="status">
  !{var percent = progress.percent();}
  <span>${progress.words().isEmpty() ? "Working on it" : progress.words()}…</span>
  @if(percent.isPresent() && percent.getAsInt() > 0)
    <progress max="100" value="${percent.getAsInt()}"></progress>
  @else
    <progress></progress>
  @endif
</div>
