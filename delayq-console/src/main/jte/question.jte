@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Question
@import dev.delayq.console.internal.view.Visit
@param Visit v
@param Question question
@template.part.layout(v = v, section = question.section(), title = question.title(), content = @`
  <section class="card stack narrow">
    <h1>${question.title()}</h1>
    <dl class="facts">
      @for(var fact : question.facts())
        <dt>${fact.getKey()}</dt>
        <dd class="lines"><bdi>${Words.visible(fact.getValue())}</bdi></dd>
      @endfor
    </dl>
    <p class="note ${question.destroys() ? "error" : "info"}">${question.consequence()}</p>
    <div class="row">
      @template.part.button(v, question.action(), question.target(), question.button(), question.destroys() ? "danger" : "primary")
      <a class="button" href="${question.back()}">Go back</a>
    </div>
  </section>
`)
