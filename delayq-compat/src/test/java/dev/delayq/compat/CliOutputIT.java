package dev.delayq.compat;

import static dev.delayq.compat.BrokerFixture.await;

import dev.delayq.compat.Program.DelayClient;
import dev.delayq.compat.Program.Layout;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A script written for a release gets the same exit codes and JSON fields from this build. */
@ParameterizedClass
@MethodSource("dev.delayq.compat.Release#latest")
@Tag("slow")
class CliOutputIT {
  @AutoClose private static LocalNode node;

  private final Release release;
  private final CliComparison cli;

  CliOutputIT(Release release) {
    this.release = release;
    this.cli =
        new CliComparison(
            release,
            Map.of("DELAYQ_URI", node.uri(), "DELAYQ_MANAGEMENT_URI", node.managementUri()));
  }

  /** A private node, because doctor needs the management plugin. */
  @BeforeAll
  static void startNode() {
    node =
        TestBrokers.privateNode()
            .management()
            .config("collect_statistics_interval", "500")
            // Such a user cannot count nodes, which gives doctor something to list as unchecked.
            .config("default_user_tags.administrator", "false")
            .config("default_user_tags.management", "true")
            .start();
  }

  @Test
  void explainAndDefinitions() {
    cli.same(
        0,
        "explain 2h 0.25s --name orders --precision 10ms --queue-ttl 2 days --target-queue work",
        ".hops[].stayMillis: integer");
    cli.same(
        0,
        "definitions orders --up-to 2s --vhost shop --for-user app"
            + " --consumer-queue a --consumer-queue b",
        ".permissions[].user: string");
  }

  @Test
  void scheduleStatusCancelPurgeAndDelete() {
    cli.same(
        0,
        "schedule QUEUE 2 days --body a --id a --key k --routing-key r --content-type text/plain"
            + " --header a=1 --header b=2",
        ".dueAt: string");
    cli.same(0, "schedule QUEUE --at 2001-01-01T00:00Z --body-file -", ".id: string");
    cli.same(0, "status QUEUE", ".waitQueues[].waiting: integer");
    cli.same(0, "cancel QUEUE k", ".key: string");
    cli.same(6, "purge QUEUE", ".error.code: \"not-confirmed\"");
    cli.same(0, "purge QUEUE --yes", ".purged: integer");
    cli.same(0, "delete QUEUE -y", ".name: string");
    cli.same(3, "status QUEUE", ".error.code: \"not-found\"");
  }

  @Test
  void statusWithATargetExchange() {
    cli.same(0, "schedule QUEUE 1h --body a --target-exchange amq.topic");
    cli.same(0, "status QUEUE --target-exchange amq.topic", ".ready: null");
  }

  @Test
  void parkedListReplayAndDiscard() {
    for (String queue : cli.queues()) {
      try (DelayClient client = open(queue)) {
        client.schedule(Samples.keyed("a", "k"), Duration.ZERO);
        client.schedule(Samples.plain("b"), Duration.ZERO);
        client.consumeAndPark("timeout");
        await().until(() -> client.events().containsAll(List.of("a parked", "b parked")));
      }
    }
    cli.same(0, "parked list QUEUE --limit 5", ".messages[].key: string", ".messages[].key: null");
    cli.same(0, "parked replay QUEUE --id a --id c --key k --key l", ".replayed: integer");
    cli.same(
        0,
        "parked discard QUEUE --error-contains timeout --older-than 0s --yes",
        ".discarded: integer");
  }

  @Test
  void doctor() throws Exception {
    try (DelayClient first = open(cli.queues().get(0));
        DelayClient second = open(cli.queues().get(1));
        BrokerFixture fixture = new BrokerFixture(node)) {
      first.consume();
      second.consume();
      cli.eventuallySame(0, "doctor QUEUE", ".unchecked[]: string");
      cli.eventuallySame(10, "doctor QUEUE --min-replicas 2", ".findings[].severity: \"warning\"");
      for (String queue : cli.queues()) {
        fixture.deleteQueue(queue + ".parked");
      }
    }
    cli.eventuallySame(11, "doctor QUEUE --observe 1s", ".findings[].code: \"missing-queue\"");
  }

  @Test
  void failures() {
    cli.same(2, "explain 30", ".error.code: \"usage\"");
    cli.same(
        5,
        "status QUEUE --uri amqp://nobody:wrong@127.0.0.1:" + node.port(),
        ".error.code: \"access-refused\"");
    try (TcpProxy proxy = TcpProxy.to(node.port())) {
      proxy.refuse();
      cli.same(
          4, "status QUEUE --uri amqp://127.0.0.1:" + proxy.port(), ".error.code: \"unreachable\"");
    }
    // A queue with other arguments is in the way.
    cli.queues().forEach(queue -> program().openExpiringQueue(node.uri(), queue).close());
    cli.same(1, "schedule QUEUE 1h --body a", ".error.code: \"failed\"");
  }

  /** Each side waits out the publish timeout, on a node that confirms nothing. */
  @Test
  void anUnconfirmedPublish() {
    try (LocalNode blocked = LocalNode.builder().start()) {
      blocked.raiseMemoryAlarm();
      cli.same(
          7,
          "schedule QUEUE 0s --body a --uri " + blocked.uri(),
          ".error.code: \"outcome-unknown\"");
    }
  }

  private DelayClient open(String queue) {
    return program().openDelayQueue(node.uri(), queue, Layout.DEFAULT);
  }

  private Program program() {
    return ProgramLoader.load(release, release.build());
  }
}
