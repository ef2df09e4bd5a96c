@import dev.delayq.console.internal.view.QueueRow
@import dev.delayq.inspect.support.Text
@import java.util.List
@param List<QueueRow> rows
@if(rows.stream().anyMatch(QueueRow::showsPacks))<small id="packs">${Text.WHAT_A_PACK_IS}</small>@endif
