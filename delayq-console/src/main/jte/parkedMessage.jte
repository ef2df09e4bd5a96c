@import dev.delayq.console.internal.parked.Choice
@import dev.delayq.console.internal.parked.Whole
@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Payload
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.inspect.Fleet
@import java.util.Optional
@param Visit v
@param Fleet.Summary queue
@param Whole whole
@param Optional<Payload> payload
!{Query target = Choice.ofMessage(queue.name(), whole.id(), whole.parkedAt());}
!{Optional<String> key = whole.message().key();}
@template.part.layout(v = v, section = "parked", title = key.orElse(whole.id()), content = @`
  <div class="head">
    <div>
      <small><a href="parked">Parked</a> / <a href="${Query.link("parked", "queue", queue.name())}">${queue.name()}</a> /</small>
      <h1 class="mono">${Words.visible(key.orElse(whole.id()))}</h1>
    </div>
    @if(v.mayAct())
      <div class="row">
        @if(whole.dropReason().isEmpty())
          @template.part.button(v, "replay", target, "Replay", "primary")
          @if(payload.isPresent() && whole.flaw().isEmpty())<a class="button" href="${v.query().link("edit")}">Edit and replay</a>@endif
        @endif
        <a class="button danger" href="${v.query().link("discard")}">Discard</a>
      </div>
    @endif
  </div>
  @if(whole.dropReason().isPresent())
    <p class="note warning">
      <strong>${Words.name(whole.dropReason().get())}.</strong>
      Its key has moved on since it was parked. A consumer would drop it, so it cannot be replayed.
    </p>
  @endif
  <section class="card" id="error">
    <header><h2>Error</h2><span class="badge parked">Parked after ${Words.count(whole.attempts(), "attempt")}</span></header>
    <div class="stack"><pre>${Words.visible(whole.error())}</pre></div>
  </section>
  <div class="pair">
    <section class="card" id="state">
      <header>
        <h2>Message</h2>
        @if(queue.hasHistory())
          <a href="${Query.link("history", "id", whole.id(), "queue", queue.name())}">Its history</a>
        @else
          <small>Its earlier attempts need history</small>
        @endif
      </header>
      <div class="stack">
        <dl class="facts">
          <dt>Parked</dt><dd>@template.part.when(v, whole.parkedAt())</dd>
          <dt>From</dt><dd>${Words.visible(whole.cameFrom())}</dd>
          <dt>Id</dt><dd class="mono">${Words.visible(whole.id())}</dd>
          @if(key.isPresent())
            <dt>Key</dt>
            <dd><a class="mono" href="${Query.link("message", "queue", queue.name(), "key", key.get())}">${Words.visible(key.get())}</a></dd>
          @endif
        </dl>
      </div>
    </section>
    <section class="card" id="body">
      <header><h2>Body</h2>@if(payload.isPresent())<a href="${v.query().link("body")}">Download</a>@endif</header>
      @if(payload.isPresent())
        <div class="stack">@template.part.payload(payload.get())</div>
        @if(whole.flaw().isPresent())
          <p class="note warning">Its headers and properties cannot be shown: ${Words.visible(whole.flaw().get())}</p>
        @endif
      @else
        <div class="empty"><p>This console hides bodies and headers.</p></div>
      @endif
    </section>
  </div>
`)
