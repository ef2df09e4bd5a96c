@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.ParkedLook
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.console.internal.work.Progress
@import java.util.List
@param Visit v
@param List<ParkedLook> looks
!{var doubted = looks.stream().filter(ParkedLook::awaitsConsent).toList();}
@if(!doubted.isEmpty())
  !{boolean read = doubted.stream().allMatch(look -> look.answer().value().isPresent());}
  <div class="note stack ${read ? "info" : "warning"}">
    <p>
      <strong>${Words.messages(doubted.stream().mapToLong(ParkedLook::count).sum(), "parked", doubted.stream().anyMatch(ParkedLook::packs))} in ${Words.some(doubted.stream().map(ParkedLook::queue).toList())}.</strong>
      @template.part.doubt(doubted.get(0).doubt())
    </p>
    @template.part.consent(v, doubted.stream().map(ParkedLook::queue).toList(), read ? "Read them again" : "Read them now")
  </div>
@endif
!{var busy = looks.stream().flatMap(look -> look.answer().progress().stream()).distinct().limit(3).toList();}
@for(Progress progress : busy)
  <div class="card">@template.part.progress(progress)</div>
@endfor
@for(ParkedLook look : looks)
  @if(look.answer().failure().isPresent())
    @template.part.unanswered(look.answer())
  @elseif(look.unseen() > 0 && look.answer().progress().isEmpty())
    <p class="note ${look.passSawFewer() ? "warning" : "info"}">
      <strong>${look.queue()} has ${look.packs() ? "at least " : ""}${Words.count(look.unseen(), "more parked message")} than shown.</strong>
      @if(look.passSawFewer())
        The last pass saw fewer than were counted, as when another process is looking at them.
      @else
        The count has risen since the last pass.
      @endif
      @if(look.doubt().isEmpty())<a href="${v.refreshLink()}">Look again</a>@endif
    </p>
  @endif
  @if(look.answer().value().isPresent() && look.answer().value().get().ungrouped() > 0)
    <p class="note info">
      ${look.queue()} has over 1,000 different errors. The rarest, with ${Words.count(look.answer().value().get().ungrouped(), "message")}, are not shown.
    </p>
  @endif
@endfor
