package dev.delayq.inspect.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.delayq.inspect.support.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeaderCheckTest {
  private final LeaderCheck check = new LeaderCheck();

  @Test
  void anElectionThatEndsIsNoFinding() {
    check.observe("q", status("candidate", "follower", "follower"));
    check.observe("q", status("leader", "follower", "noproc"));
    assertThat(findings()).isEmpty();
    assertThat(check.unknown()).isZero();
  }

  @Test
  void aReplicaThatDoesNotAnswerMayBeTheLeader() {
    check.observe("q", status("timeout", "follower", "follower"));
    check.observe("r", status());
    assertThat(findings()).isEmpty();
    assertThat(check.unknown()).isEqualTo(2);
  }

  @Test
  void theRunningReplicaWithTheLongestLogCallsTheElection() {
    check.observe("q", status("follower", "pre_vote", "noproc"));
    assertThat(findings().get(0).remedy()).contains("on node n1;");
  }

  @Test
  void noElectionIsAdvisedThatCouldNotBeWon() {
    check.observe("q", status("follower", "noproc", "noproc"));
    assertThat(findings().get(0).remedy()).startsWith("Restart n1, n2,");
    assertThat(findings().get(0).commands()).isEmpty();
  }

  @Test
  void onlyPlainCharactersOfANameStayCharacters() {
    assertThat(Election.command("/", "a'\"\\\né.b"))
        .contains("(<<\"/\">>, queue, <<\"a\",39,34,92,10,195,169,\".b\">>)");
  }

  private List<Finding> findings() {
    Findings findings = new Findings();
    check.report("/", findings);
    return findings.sorted();
  }

  /** Each replica has a longer log than the one before. */
  private static JsonNode status(String... states) {
    ArrayNode status = Json.object().arrayNode();
    for (int i = 0; i < states.length; i++) {
      status
          .addObject()
          .put("Node Name", "n" + i)
          .put("Raft State", states[i])
          .put("Term", 1)
          .put("Last Log Index", i);
    }
    return status;
  }
}
