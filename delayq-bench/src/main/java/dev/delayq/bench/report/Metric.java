package dev.delayq.bench.report;

/** The figures that a run reports, in the report's order. Titles give the full-scale sizes. */
public enum Metric {
  CONFIRMS("Asynchronous, one round delay: confirmed per second"),
  BLOCKING("Blocking, from 64 threads: confirmed per second"),
  ROUND("One round delay (30 min): scheduled to handled per second"),
  KEYED("Keyed and unkeyed: scheduled to handled per second"),
  DAY("Random delays within a day: scheduled to handled per second"),
  COMMITS(
      "Random delays within a day, with keys, in transactions: committed to handled per second"),
  LATENESS_P50("Random 0.1–10 s at 500 a second: p50 lateness, ms"),
  LATENESS_P99("Random 0.1–10 s at 500 a second: p99 lateness, ms"),
  LATENESS_MAX("Random 0.1–10 s at 500 a second: greatest lateness, ms"),
  BACKLOG_P99("The same with 1,000,000 waiting: p99 lateness, ms"),
  HEAP_IDLE("Heap with no backlog, MB"),
  HEAP_BACKLOG("Heap with 1,000,000 waiting, MB"),
  HEAP_GROWTH("Heap growth with the backlog, MB"),
  STEADY_P50("A delay of 1 s at 20,000 a second: p50 lateness, ms"),
  STEADY_P99("A delay of 1 s at 20,000 a second: p99 lateness, ms"),
  MIXED_P50("Random 1–20 s at 15,000 a second: p50 lateness, ms"),
  MIXED_P99("Random 1–20 s at 15,000 a second: p99 lateness, ms"),
  MIXED_MAX("Random 1–20 s at 15,000 a second: greatest lateness, ms"),
  BURST("200,000 due at one instant: drained per second"),
  KEYS_RUN("100,000 keyed, half cancelled from another process: exactly the other half ran, count"),
  KEYS_HEAP("Whole heap of a JVM that consumes, finds and runs a job, 1,000,000 keys pending, MB"),
  KEYS_HEAP_CHURNED("The same after 10,000,000 more have come and gone, MB"),
  KEYS_START_FEW("Fresh consumer to its first keyed message, few keys pending, ms"),
  KEYS_START_MANY("Fresh consumer to its first keyed message, 1,000,000 keys pending, ms"),
  FIND_FIRST("A fresh client's first find, 1,000,000 keys pending, ms"),
  FIND_P50("Later finds, 1,000,000 keys pending: p50, ms"),
  FIND_P99("Later finds, 1,000,000 keys pending: p99, ms"),
  FIND_HEAP("Heap of a client that only finds, for 1,000,000 pending keys, MB"),
  SNAPSHOTS_NONE("A fresh client's first find, 100,000 keys pending, none gone, ms"),
  SNAPSHOTS_BEST("The same after 10,000,000 have come and gone, ms"),
  SNAPSHOTS_WORST("The same with 300,000 more records and no further snapshot, ms"),
  HISTORY_RATE("With and without history: scheduled to handled per second"),
  HISTORY_RATIO("The rate with history, as a share of that without, %"),
  HISTORY_HELD("Events that the history holds, of two for each message, %"),
  HISTORY_GAPS("Gaps that the history reports"),
  OVERVIEW_FIRST(
      "The console with 1,000,000 packed keys pending and 100,000 parked: the overview: first,"
          + " until it is whole, ms"),
  OVERVIEW_WARM("The same, warm, ms"),
  QUEUE_FIRST("The queue's page, with its charts: first, until it is whole, ms"),
  QUEUE_WARM("The same, warm, ms"),
  SEARCH_FIRST("A search for a prefix of every key: first, until it is whole, ms"),
  SEARCH_WARM("The same, warm, ms"),
  MESSAGE_FIRST(
      "The oldest waiting message, with its body and timeline: first, until it is whole, ms"),
  MESSAGE_WARM("The same, warm, ms"),
  OTHER_MESSAGE_FIRST("Another such message, once the console is warm: until it is whole, ms"),
  TIMELINE_FIRST("A search of the whole history for an id: first, until it is whole, ms"),
  TIMELINE_WARM("The same, warm, ms"),
  RECURRING_FIRST("Recurring jobs, with last results: first, until it is whole, ms"),
  RECURRING_WARM("The same, warm, ms"),
  PARKED_FIRST(
      "Parked messages by error, which takes a pass through all: first, until it is whole, ms"),
  PARKED_WARM("The same, warm, ms"),
  GROUP_FIRST("One group of parked messages: first, until it is whole, ms"),
  GROUP_WARM("The same, warm, ms"),
  PARKED_ONE_FIRST("One parked message: first, until it is whole, ms"),
  PARKED_ONE_WARM("The same, warm, ms"),
  CONSOLE_SLOWEST("The slowest of all those responses, pages that show progress included, ms"),
  SCHEDULES_RAN("10,000 schedules of every minute, three instances, four kills: occurrences run"),
  SCHEDULES_MISSED("The same: occurrences missed"),
  SCHEDULES_LATEST("The same: greatest lateness, ms"),
  OUTBOX_RATE("Outbox with 60,000 rows: relayed per second"),
  OUTBOX_P50("Outbox at 500 transactions a second: p50 from commit to confirm, ms"),
  OUTBOX_P99("Outbox at 500 transactions a second: p99 from commit to confirm, ms"),
  OUTBOX_QUIET_RATE("Outbox after a quiet period, with 60,000 rows: relayed per second"),
  OUTBOX_QUIET_P99("Outbox after a quiet period, at 500 transactions a second: p99, ms"),
  KINDS_CONNECTIONS("15 kinds on one client: connections"),
  KINDS_QUEUES("15 kinds: queues"),
  KINDS_WAIT_QUEUES("15 kinds: wait queues among those"),
  KINDS_THREADS_PEAK("15 kinds: the JVM's threads at their peak"),
  KINDS_THREADS_IDLE("15 kinds: the JVM's threads when idle"),
  MANY_KINDS_CONNECTIONS("200 kinds on one client: connections"),
  MANY_KINDS_FIRST_START("200 kinds: the start that creates their queues, ms"),
  MANY_KINDS_START("200 kinds: a start once their queues exist, ms"),
  MANY_KINDS_FIRST_MESSAGES("200 kinds: from then until each has handled a keyed message, ms"),
  MANY_KINDS_THREADS_PEAK("200 kinds: the JVM's threads at their peak"),
  MANY_KINDS_THREADS_IDLE("200 kinds: the JVM's threads when idle"),
  OTHERS_QUIET("14 kinds at 200 a second in all: p99 lateness, ms"),
  OTHERS_DELETED("Another kind's target is deleted: the others' p99 lateness, ms"),
  DELETED_ARRIVED("The same: how many of its 1,000 messages arrived"),
  DELETED_P50("The same: their p50 lateness, ms"),
  DELETED_LATEST("The same: their greatest lateness, ms"),
  OTHERS_HANGING("Another kind's handlers all hang: the others' p99 lateness, ms"),
  OTHERS_FLAT_OUT("Another kind floods flat out: the others' p99 lateness, ms"),
  FLAT_OUT_RATE("The same: the flood's messages handled per second"),
  FLAT_OUT_P99("The same: the flood's own p99 lateness, ms"),
  OTHERS_FLOOD("Another kind floods at half that rate: the others' p99 lateness, ms"),
  FLOOD_RATE("The same: the flood's messages sent per second"),
  FLOOD_P99("The same: the flood's own p99 lateness, ms"),
  PACED_INTAKE(
      "A slow tenant's 100,000 fall due at 1,000 a second: until its backlog waits on the broker,"
          + " s"),
  PACED_RATE("Its messages handled per second"),
  PACED_RUNNING("The most that it ran at once (limit 40)"),
  PACED_STARTS("The most that it started in any second (limit 400)"),
  PACED_PUBLISHES("Publishes for each of its messages, the schedule's included"),
  PACED_P99("The 199 others' p99 lateness, ms"),
  PACED_P99_LATER("The same once the backlog waits on the broker, ms"),
  PACED_KILLED("An instance is killed: the others' greatest lateness, ms"),
  PACED_LOST("The same: messages lost"),
  BURST_INTAKE(
      "A slow tenant's 100,000 fall due as fast as they can be sent: until its backlog waits on the"
          + " broker, s"),
  BURST_RATE("Its messages handled per second"),
  BURST_RUNNING("The most that it ran at once (limit 40)"),
  BURST_STARTS("The most that it started in any second (limit 400)"),
  BURST_PUBLISHES("Publishes for each of its messages, the schedule's included"),
  BURST_P99("The 199 others' p99 lateness, ms"),
  BURST_P99_LATER("The same once the backlog waits on the broker, ms"),
  BURST_KILLED("An instance is killed: the others' greatest lateness, ms"),
  BURST_LOST("The same: messages lost");

  private final String title;

  Metric(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }
}
