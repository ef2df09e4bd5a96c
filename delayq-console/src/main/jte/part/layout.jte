@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Done
@import dev.delayq.console.internal.view.Visit
@import gg.jte.Content
@import java.util.List
@param Visit v
@param String section
@param String title
@param Content content
<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  @if(v.reloadSeconds().isPresent())
    <meta http-equiv="refresh" content="${v.reloadSeconds().getAsInt()}">
  @endif
  <title>${Words.visible(title)} · delayq</title>
  <link rel="icon" href="icon.svg">
  <link rel="stylesheet" href="style.css">
</head>
<body>
<header class="top">
  <div>
    <a class="brand" href="./"><img src="icon.svg" alt="" width="26" height="26">delayq</a>
    <nav>
      @for(String page : List.of("Overview", "Search", "Parked", "Recurring"))
        !{String name = page.toLowerCase(java.util.Locale.ROOT);}
        <a href="${name.equals("overview") ? "./" : name}" aria-current="${name.equals(section) ? "page" : null}">${page}</a>
      @endfor
    </nav>
    @if(!v.rights().name().isEmpty())
      <div class="who">
        <bdi>${Words.visible(v.rights().name())}</bdi>
        @if(!v.mayAct())<span class="badge plain">Read-only</span>@endif
      </div>
    @endif
  </div>
</header>
<main>
  @for(Done done : Done.in(v.query()).stream().toList())
    <p class="note ${done.isComplete() ? "good" : "warning"}" role="status">${done.words()}</p>
  @endfor
  @if(v.outdated().isPresent())
    <p class="note info" role="status">Some of this page is from ${v.relative(v.outdated().get())}. Newer data is on its way.</p>
  @endif
  ${content}
</main>
<footer>
  @if(v.oldestAnswer().isPresent())
    The oldest data on this page is from ${v.relative(v.oldestAnswer().get())}.
    <a href="${v.refreshLink()}">Refresh</a> ·
  @endif
  Times are in ${v.zone().getId()}.
</footer>
</body>
</html>
