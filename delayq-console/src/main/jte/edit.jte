@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Query target
@param String text
@param String error
@template.part.layout(v = v, section = "parked", title = "Edit and replay", content = @`
  <form class="card stack narrow" method="post" action="edit" accept-charset="utf-8">
    @template.part.hidden(v, target)
    <h1>Edit and replay</h1>
    <dl class="facts">
      <dt>Queue</dt><dd>${target.text("queue")}</dd>
      <dt>Id</dt><dd class="mono">${Words.visible(target.text("id"))}</dd>
    </dl>
    @if(!error.isEmpty())<p class="note error" role="alert">${Words.visible(error)}</p>@endif
    @if(target.text("as").equals("BASE64"))
      <p class="note info">This body is shown as Base64, because a browser would change its bytes. It is binary, or has control characters or mixed line ends.</p>
    @endif
    <%-- A browser drops a line end that directly follows the tag. --%>
    <textarea name="body" rows="16" aria-label="Body" spellcheck="false" autocapitalize="none" autocomplete="off">${"\n" + text}</textarea>
    <small>The edited message replaces the parked one and runs at once. Its id, key, headers and charset stay.</small>
    <div class="row">
      <button class="primary">Replay with this body</button>
      <a class="button" href="${target.without("as").without("type").link("parked-message")}">Go back</a>
    </div>
  </form>
`)
