@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Payload
@param Payload payload
@if(payload.bytes() == 0)
  <p class="muted">The body is empty.</p>
@else
  <%-- A browser drops a line end that directly follows the tag. --%>
  <pre class="body ${payload.isText() ? "text" : "hex"}" tabindex="0">${"\n" + payload.body()}</pre>
  <small>${Words.count(payload.bytes(), "byte")}${payload.isText() ? "" : ", not plain text"}${payload.cut() ? ". Only the start is shown." : ""}</small>
@endif
@if(!payload.properties().isEmpty())
  <dl class="facts">
    @for(var property : payload.properties())
      <dt>${property.getKey()}</dt>
      <dd class="mono">${property.getValue()}</dd>
    @endfor
  </dl>
@endif
@if(!payload.headers().isEmpty())
  <h3>Headers</h3>
  <dl class="facts">
    @for(var header : payload.headers())
      <dt class="mono">${header.getKey()}</dt>
      <dd class="mono lines">${header.getValue()}</dd>
    @endfor
  </dl>
@endif
