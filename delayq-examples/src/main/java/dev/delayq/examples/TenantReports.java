package dev.delayq.examples;

import static dev.delayq.examples.Narrator.say;

import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.devbroker.DevBroker;
import java.time.ZoneId;
import java.util.List;

/** Each tenant has a schedule, which the application creates, changes and ends while it runs. */
public final class TenantReports {
  private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

  public static void main(String[] args) throws Exception {
    try (DevBroker broker = DevBroker.start()) {
      run(broker.uri());
    }
  }

  /** Returns the reports that were sent after tenant 8 had left. */
  static List<String> run(String uri) throws Exception {
    try (TempResources temp = new TempResources(uri);
        DelayQueue reports =
            DelayQueue.builder()
                .uri(uri)
                .name(temp.delayQueue("reports"))
                .cronParser(CronUtils::parse)
                .build()) {
      Results<String> sent = new Results<>();
      reports.consume(
          delivery -> {
            say("The report of " + delivery.text() + " for " + delivery.dueAt());
            sent.add(delivery.text());
          });

      reports.repeat(Message.of("tenant-7").withKey("tenant-7/report"), "0 0 6 1 1 *", BERLIN);
      reports.repeat(Message.of("tenant-8").withKey("tenant-8/report"), "0 0 6 1 1 *", BERLIN);
      say("Tenant 7 has " + reports.find("tenant-7/report").orElseThrow());

      say("Tenant 8 leaves, which cancels " + reports.admin().cancelAll("tenant-8/") + " key");
      say("Tenant 7 now wants a report every other second");
      reports.repeat(Message.of("tenant-7").withKey("tenant-7/report"), "*/2 * * * * *", BERLIN);
      List<String> afterwards = sent.take(3);
      reports.cancel("tenant-7/report");
      return afterwards;
    }
  }
}
