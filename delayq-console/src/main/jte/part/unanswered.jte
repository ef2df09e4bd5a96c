@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.work.Answer
@import dev.delayq.console.internal.work.Failure
@param Answer<?> answer
@if(answer.failure().isPresent())
  !{Failure failure = answer.failure().get();}
  <p class="note error"><strong>${failure.title()}.</strong> ${Words.visible(failure.detail())}</p>
@elseif(answer.value().isEmpty() && answer.progress().isPresent())
  @template.part.progress(answer.progress().get())
@endif
