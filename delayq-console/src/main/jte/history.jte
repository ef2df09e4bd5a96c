@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Timeline
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Answer
@import java.util.Optional
@param Visit v
@param String key
@param String id
@param Optional<Answer<Timeline>> timeline
@template.part.layout(v = v, section = "search", title = key + id, content = @`
  <div class="head">
    <div>
      <small><a href="search">Search</a> / History of the ${key.isEmpty() ? "id" : "key"}</small>
      <h1 class="mono">${Words.visible(key + id)}</h1>
    </div>
  </div>
  @template.part.timeline(v, timeline, true)
`)
