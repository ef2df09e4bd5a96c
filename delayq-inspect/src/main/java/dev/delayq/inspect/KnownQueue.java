package dev.delayq.inspect;

import dev.delayq.DelayQueueException;
import dev.delayq.inspect.broker.Census;
import dev.delayq.inspect.broker.ExpectedTopology;
import dev.delayq.inspect.broker.Inventory;
import dev.delayq.inspect.broker.ManagementApi;
import dev.delayq.inspect.broker.RecordedLayout;
import dev.delayq.inspect.broker.Records;
import dev.delayq.inspect.doctor.Doctor;
import dev.delayq.inspect.doctor.DoctorReport;
import dev.delayq.inspect.doctor.RecurrenceCheck;
import dev.delayq.inspect.support.Failure;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the broker's records tell of one delay queue: enough to build a client of it.
 *
 * @param queueTtl that of its single wait queue, which would release a longer delay early
 * @param history its retention, or null if it has none
 * @param mayDeclare false if a declaration could take over a queue that is not delayq's, or give it
 *     a layout that it never had
 * @param hadOtherTarget whether the application may deliver elsewhere than this layout does
 */
record KnownQueue(
    String name,
    RecordedLayout layout,
    Records records,
    @Nullable Duration queueTtl,
    @Nullable Duration history,
    boolean mayDeclare,
    boolean hadOtherTarget) {

  static KnownQueue of(String name, Census census) {
    Inventory inventory = census.inventory();
    Records records = inventory.records(name);
    RecordedLayout layout =
        records
            .layout()
            .orElseThrow(
                () ->
                    Failure.of(
                        DelayQueueException.Reason.CONFLICT,
                        "%s has had more than one layout. Use the command line, with the application's: %s"
                            .formatted(name, records.flags())));
    return new KnownQueue(
        name,
        layout,
        records,
        Optional.ofNullable(layout.singleWaitQueue())
            .flatMap(queue -> inventory.ttlOf(queue, census.statisticsOf(queue)))
            .orElse(null),
        inventory.history(name).orElse(null),
        records.currentClients().size() <= 1
            && (!layout.ownsTarget() || inventory.hasOwnTarget(name)),
        records.layouts().stream().anyMatch(each -> each.ownsTarget() != layout.ownsTarget()));
  }

  static DelayQueueException notFound(String name) {
    return Failure.of(
        DelayQueueException.Reason.NOT_FOUND, "Delay queue \"" + name + "\" was not found");
  }

  static DoctorReport unchecked(String name, String what) {
    return new DoctorReport(name, 0, List.of(), List.of(), List.of(what));
  }

  /** Leaves out the client, since what shares its wait queues consumes its strays. */
  Recipe toLook() {
    return new Recipe(name, layout, history, null, null);
  }

  Recipe toAct() {
    return new Recipe(name, layout, history, onlyClient(), queueTtl);
  }

  DoctorReport examine(ManagementApi api, Fleet fleet) {
    if (records.currentClients().size() > 1) {
      return unchecked(
          name,
          "anything, because it has been on several clients. Run 'delayq doctor %s' with --client."
              .formatted(name));
    }
    RecurrenceCheck recurrences =
        new RecurrenceCheck(
            question ->
                fleet.look(
                    name,
                    client -> {
                      question.accept(client);
                      return client;
                    }),
            Clock.systemUTC());
    // Without the TTL, which the doctor would take for what the application intends.
    Recipe expected = new Recipe(name, layout, history, onlyClient(), null);
    DoctorReport report =
        new Doctor(api, ExpectedTopology.of(expected.builder()), false, Doctor.USUAL_WATCH)
            .examine(null, any -> List.of(), recurrences)
            .orElseThrow(() -> notFound(name));
    return records.layouts().size() > 1 ? withOtherLayoutsUnchecked(report) : report;
  }

  private DoctorReport withOtherLayoutsUnchecked(DoctorReport report) {
    List<String> unchecked = new ArrayList<>(report.unchecked());
    unchecked.add(
        "any layout but the default one, although it has had several. Run 'delayq doctor %s' with %s."
            .formatted(name, records.flags()));
    return new DoctorReport(
        name, report.queues(), report.findings(), report.notes(), List.copyOf(unchecked));
  }

  private @Nullable String onlyClient() {
    List<String> clients = records.currentClients();
    return clients.size() == 1 ? clients.get(0) : null;
  }
}
