@import dev.delayq.console.internal.text.Query
@import dev.delayq.console.internal.text.Words
@import dev.delayq.console.internal.view.Checkup
@import dev.delayq.console.internal.view.Paged
@import dev.delayq.console.internal.view.Visit
@import dev.delayq.inspect.doctor.Finding
@param Visit v
@param Checkup checkup
!{var page = Paged.of(checkup.findings(), v, "findings");}
@template.part.problems(checkup.problems())
@if(page.total() == 0 && checkup.examined() > 0)
  <div class="empty">
    <span class="badge good">No faults found</span>
    <p>The doctor examined the wiring, policies, replicas and consumers of ${Words.count(checkup.examined(), "queue")}.</p>
  </div>
@endif
<ul class="findings">
  @for(var item : page.items())
    !{var finding = item.finding();}
    !{String severity = Words.lower(finding.severity());}
    <li>
      <span class="badge ${severity.equals("note") ? "plain" : severity}">${Words.name(finding.severity())}</span>
      <div class="stack">
        <p><a href="${Query.link("queue", "name", item.queue())}"><b>${item.queue()}</b></a>: ${Words.visible(finding.problem())}</p>
        @if(finding.code() == Finding.Code.MESSAGES_PARKED)
          <p class="muted"><a href="${Query.link("parked", "queue", item.queue())}">See their errors</a>, mend the cause, and then replay or discard them.</p>
        @else
          <p class="muted">${Words.visible(finding.remedy())}</p>
        @endif
        @for(String command : finding.commands())<pre>${Words.visible(command)}</pre>@endfor
        <small>Concerns <span class="mono">${Words.visible(Words.some(finding.subjects()))}</span></small>
        @if(!finding.refusedBy().isEmpty())
          <small>Stopped by <span class="mono">${Words.visible(Words.some(finding.refusedBy()))}</span></small>
        @endif
      </div>
    </li>
  @endfor
</ul>
@template.part.pager(v, page)
@for(var each : checkup.unchecked().entrySet().stream().limit(5).toList())
  <p class="note plain">In ${Words.some(each.getValue())}, the doctor could not check ${Words.visible(each.getKey())}</p>
@endfor
