@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Paged<?> page
@if(page.total() > page.items().size())
  <nav class="pager">
    <span>${Words.number(page.first())}–${Words.number(page.last())} of ${Words.number(page.total())}</span>
    <span class="row">
      @if(page.number() > 1)<a class="button" href="${v.here(page.field(), page.number() - 1)}">Previous</a>@endif
      @if(page.last() < page.total())<a class="button" href="${v.here(page.field(), page.number() + 1)}">Next</a>@endif
    </span>
  </nav>
@endif
