@import dev.delayq.console.internal.view.Visit
@import java.time.Instant
@param Visit v
@param Instant at
<time datetime="${at.toString()}">${v.relative(at)}</time>
<small><time>${v.time(at)}</time></small>
