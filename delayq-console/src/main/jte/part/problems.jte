@import dev.delayq.console.internal.text.Words
@import java.util.List
@param List<String> problems
@for(String problem : problems.subList(0, Math.min(3, problems.size())))
  <p class="note warning">${Words.visible(problem)}</p>
@endfor
@if(problems.size() > 3)
  <p class="note warning">Also left out: ${Words.count(problems.size() - 3, "more queue")}.</p>
@endif
