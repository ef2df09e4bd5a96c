@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Bars
@param Bars bars
<ol class="bars">
  @for(var bar : bars.bars())
    <li class="${bar.tone()}">
      <b class="${bar.count() == 0 ? "muted" : null}" title="${Words.number(bar.count())}">${Words.brief(bar.count())}</b>
      <svg aria-hidden="true" height="${bars.height(bar)}"><rect x="16%" width="68%" rx="4" height="${bars.height(bar) + 4}"></rect></svg>
      <span>${bar.label()}</span>
    </li>
  @endfor
</ol>
