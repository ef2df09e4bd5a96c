@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Timeline
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.List
@import java.util.Optional
@param Visit v
@param String key
@param String id
@param Optional<Answer<Timeline>> timeline
@param List<String> without
@template.part.layout(v = v, section = "search", title = key + id, content = @`
  <div class="head">
    <div>
      <small><a href="search">Search</a> / History of the ${key.isEmpty() ? "id" : "key"}</small>
      <h1 class="mono">${Words.visible(key + id)}</h1>
    </div>
  </div>
  @if(timeline.isPresent() && !without.isEmpty())
    <p class="note warning">Not searched, for lack of a history: ${Words.some(without)}.</p>
  @endif
  @template.part.timeline(v, timeline, true)
`)
