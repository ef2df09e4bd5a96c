package dev.delayq.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.delayq.DelayQueue;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.VirtualHost;
import dev.delayq.cli.terminal.Json;
import dev.delayq.devbroker.LocalCluster;
import dev.delayq.devbroker.LocalNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DoctorClusterIT {
  private static final String DOCTOR = "doctor orders --json --observe 0s";
  private static final String WAIT_QUEUE = "orders.wait.2m";

  @Test
  void namesTooFewReplicasAndThenAWaitQueueThatIsDown() {
    try (LocalCluster cluster = Nodes.builder().startCluster(3)) {
      LocalNode doomed = cluster.nodes().get(2);
      VirtualHost vhost = new VirtualHost(cluster.nodes().get(0));
      vhost.provision("--up-to 1m --precision 1m --without-keys");
      try (DelayQueue application =
          vhost.client(builder -> builder.provisionedUpTo(Duration.ofMinutes(1)))) {
        application.consume(delivery -> {});
        vhost.eventually(
            DOCTOR, run -> assertThat(run.ok().json().required("unchecked")).isEmpty());

        addQueueWithOneReplica(vhost, doomed);
        vhost.eventually(
            DOCTOR,
            run -> {
              assertThat(run.exits(10).codes()).containsExactly("too-few-replicas");
              assertThat(run.finding("too-few-replicas").toString())
                  .contains(WAIT_QUEUE, "1 replica and should have 3", "add_member");
            });

        doomed.kill();
        vhost.eventually(
            DOCTOR,
            run -> {
              JsonNode down = run.exits(11).finding("queue-down");
              assertThat(down.path("subjects")).containsExactly(Json.of(WAIT_QUEUE));
              assertThat(down.path("remedy").asText()).contains(doomed.nodeName());
              assertThat(run.finding("replica-offline").toString())
                  .contains("orders.parked", doomed.nodeName());
            });
      }
    }
  }

  @Test
  void tellsAQueueWithNoLeaderFromALostQuorumAndHealsIt() throws Exception {
    try (LocalCluster cluster = Nodes.builder().startCluster(3)) {
      List<LocalNode> nodes = cluster.nodes();
      VirtualHost vhost = new VirtualHost(nodes.get(0));
      vhost.provision("--up-to 1m --precision 1m --without-keys");
      vhost.createLeaderless(nodes.get(1), "orders.wait.2m");
      JsonNode finding = eventuallyFinds(vhost, "no-leader", "orders.wait.2m");
      assertThat(finding.path("severity").asText()).isEqualTo("error");
      Remedy.run(finding, nodes);
      vhost.run("schedule orders 2m --body a --precision 1m").ok();
      assertThat(vhost.run(DOCTOR).codes()).doesNotContain("no-leader", "queue-down");

      // With a node down there is no quorum status, and the queue's record may name that node.
      vhost.createLeaderless(nodes.get(2), "orders.wait.3m");
      vhost.createLeaderless(nodes.get(0), "orders.wait.4m");
      nodes.get(2).kill();
      Remedy.run(eventuallyFinds(vhost, "queue-down", "orders.wait.3m"), nodes);
      Remedy.run(eventuallyFinds(vhost, "no-leader", "orders.wait.4m"), nodes);
      vhost.eventually(
          DOCTOR,
          run ->
              assertThat(run.codes())
                  .containsOnly("replica-offline", "no-consumer", "missing-binding"));

      nodes.get(1).kill();
      vhost.eventually(
          DOCTOR,
          run -> {
            assertThat(run.exits(11).codes()).doesNotContain("no-leader");
            JsonNode down = run.finding("queue-down");
            assertThat(down.path("problem").asText()).contains("lost its quorum");
            assertThat(down.required("commands")).isEmpty();
          });
    }
  }

  private static JsonNode eventuallyFinds(VirtualHost vhost, String code, String queue) {
    List<JsonNode> found = new ArrayList<>();
    vhost.eventually(
        DOCTOR,
        run ->
            assertThat(run.json().required("findings"))
                .anySatisfy(
                    finding -> {
                      assertThat(finding.path("code").asText()).isEqualTo(code);
                      assertThat(finding.path("subjects")).containsExactly(Json.of(queue));
                      found.add(finding);
                    }));
    return found.get(0);
  }

  /** Declares a wait queue as it would have been before the other nodes joined. */
  private static void addQueueWithOneReplica(VirtualHost vhost, LocalNode node) {
    ObjectNode arguments =
        (ObjectNode) vhost.send("GET", "queues/~/orders.wait.1m", "").path("arguments");
    arguments
        .put("x-message-ttl", 120_000)
        .put("x-quorum-initial-group-size", 1)
        .put("x-queue-leader-locator", "client-local");
    vhost.send(
        "PUT",
        "queues/~/" + WAIT_QUEUE,
        "{'durable':true,'node':'" + node.nodeName() + "','arguments':" + arguments + "}");
    // The import binds the queue, and must find it on its own node or it would declare it.
    await().atMost(VirtualHost.TIMEOUT).until(() -> vhost.everything().contains(WAIT_QUEUE));
    vhost.provision("--up-to 2m --precision 1m --without-keys");
  }
}
