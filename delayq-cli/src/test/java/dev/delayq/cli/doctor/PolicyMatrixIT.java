package dev.delayq.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Nodes;
import dev.delayq.cli.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every policy key that the broker accepts, on {@code .*}. Each use of delayq either works as if
 * the policy were not there, or has the finding that the table names.
 */
@Tag("slow")
class PolicyMatrixIT extends BrokerTestBase {
  private static final String WORKS = "";
  private static final String TTL = "policy-shortens-ttl";
  private static final String EXPIRES = "policy-expires-queue";
  private static final String LENGTH = "policy-limits-length";
  private static final String LOSSY = "at-most-once";
  private static final String OVERFLOW = "policy-changes-overflow";
  private static final String LIMIT = "policy-limits-deliveries";
  private static final String ROUTING = "policy-changes-routing";
  private static final String TIMEOUT = "policy-shortens-consumer-timeout";
  private static final String DELAYS = "policy-delays-requeues";

  private static final Map<String, String> VALIDATORS =
      Map.of("policies", "policy_validator", "operator-policies", "operator_policy_validator");

  private record Row(
      String definition, String queue, String exchange, String keys, String expiring) {
    static Row harmless(String definition) {
      return new Row(definition, WORKS, WORKS, WORKS, WORKS);
    }

    Set<String> policyKeys() {
      Set<String> names = new TreeSet<>();
      Run.parse("{" + definition.replace('\'', '"') + "}")
          .fieldNames()
          .forEachRemaining(names::add);
      return names;
    }

    @Override
    public String toString() {
      return definition;
    }
  }

  private static final List<Row> ROWS =
      List.of(
          new Row("'message-ttl':60000", TTL, TTL, WORKS, TTL),
          new Row("'expires':3600000", EXPIRES, EXPIRES, WORKS, EXPIRES),
          new Row("'max-length':1000", LENGTH, LENGTH, WORKS, WORKS),
          new Row("'max-length-bytes':1000000", LENGTH, LENGTH, LENGTH, LENGTH),
          new Row("'overflow':'drop-head'", LOSSY, LOSSY, WORKS, WORKS),
          new Row("'overflow':'reject-publish-dlx'", LOSSY, LOSSY, WORKS, WORKS),
          new Row("'overflow':'reject-publish'", WORKS, WORKS, WORKS, OVERFLOW),
          new Row("'delivery-limit':1", LIMIT, WORKS, WORKS, LIMIT),
          new Row("'dead-letter-exchange':'strays'", WORKS, WORKS, WORKS, ROUTING),
          new Row("'dead-letter-routing-key':'other'", WORKS, ROUTING, WORKS, WORKS),
          new Row(
              "'dead-letter-exchange':'strays','dead-letter-strategy':'at-least-once','overflow':'reject-publish'",
              WORKS,
              WORKS,
              WORKS,
              OVERFLOW + " " + ROUTING),
          new Row("'alternate-exchange':'strays'", ROUTING, ROUTING, WORKS, WORKS),
          new Row("'consumer-timeout':60000", TIMEOUT, WORKS, WORKS, TIMEOUT),
          new Row("'max-age':'1D'", WORKS, WORKS, TTL, WORKS),
          new Row(
              "'delayed-retry-type':'all','delayed-retry-min':1000,'delayed-retry-max':2000",
              DELAYS,
              WORKS,
              WORKS,
              DELAYS),
          Row.harmless("'dead-letter-strategy':'at-most-once'"),
          Row.harmless("'consumer-disconnected-timeout':1000"),
          Row.harmless("'max-in-memory-length':1"),
          Row.harmless("'max-in-memory-bytes':1"),
          Row.harmless("'queue-mode':'lazy'"),
          Row.harmless("'queue-version':2"),
          Row.harmless("'queue-leader-locator':'balanced'"),
          Row.harmless("'queue-master-locator':'client-local'"),
          Row.harmless("'initial-cluster-size':1"),
          Row.harmless("'target-group-size':3"),
          Row.harmless("'stream-max-segment-size-bytes':10000"),
          Row.harmless("'stream-filter-size-bytes':32"),
          Row.harmless("'ha-mode':'exactly','ha-params':2,'ha-sync-mode':'automatic'"),
          Row.harmless(
              "'ha-mode':'all','ha-sync-batch-size':1,'ha-promote-on-failure':'always','ha-promote-on-shutdown':'always'"));

  static Stream<Arguments> accepted() {
    return VALIDATORS.keySet().stream()
        .sorted()
        .flatMap(
            kind -> {
              Set<String> keys = keysOfTheBroker(kind);
              return ROWS.stream()
                  .filter(row -> keys.containsAll(row.policyKeys()))
                  .map(row -> Arguments.of(kind, row));
            });
  }

  @Test
  void theTableHasEveryKeyOfThisBrokerAndTheManualListsIt() throws Exception {
    List<Arguments> rows = accepted().toList();
    for (String kind : VALIDATORS.keySet()) {
      assertThat(
              rows.stream()
                  .filter(each -> each.get()[0].equals(kind))
                  .flatMap(each -> ((Row) each.get()[1]).policyKeys().stream()))
          .containsAll(keysOfTheBroker(kind))
          .contains("max-length");
    }
    assertThat(Files.readString(Path.of("../docs/broker.md")).replace("`ha-*`", "`ha-`"))
        .contains(
            ROWS.stream()
                .flatMap(row -> row.policyKeys().stream())
                .map(key -> "`" + key.replaceAll("^ha-.*", "ha-") + "`")
                .toList());
  }

  @ParameterizedTest(name = "{0} {1}")
  @MethodSource("accepted")
  void eachUseWorksOrIsFound(String kind, Row row) throws Exception {
    assumeFalse(
        row.policyKeys().contains("queue-master-locator")
            && !Nodes.shared().version().matches("(3\\.|4\\.[0-2]\\.).*"),
        "RabbitMQ 4.3 and later know this key and refuse it");
    apply(kind, row.definition());
    try (Workloads uses = new Workloads(vhost)) {
      String exchangeTarget = "events --target-exchange out";
      check("orders", row.queue(), name -> !name.equals("orders.keys"), uses::queueTarget);
      check(exchangeTarget, row.exchange(), name -> true, uses::exchangeTarget);
      check("orders", row.keys(), "orders.keys"::equals, uses::keys);
      check("fixes", row.expiring(), name -> true, uses::expiring);
      assertThat(uses.strays()).isZero();
    }
  }

  @Test
  void allButAFullExpiringQueueWorksUnderAmazonsDefault() throws Exception {
    apply("policies", "'max-length':8000000,'overflow':'reject-publish'");
    try (Workloads uses = new Workloads(vhost)) {
      uses.queueTarget();
      uses.exchangeTarget();
      uses.keys();
    }
  }

  @Test
  void aDeadLetterRoutingKeySparesAQueueTargetAndIsFoundForAnExchange() throws Exception {
    apply("policies", "'dead-letter-routing-key':'other'");
    try (Workloads uses = new Workloads(vhost)) {
      uses.queueTarget();
      check("events", ROUTING, name -> true, uses::exchangeTarget);
    }
  }

  @Test
  void theShieldsKeepEveryOrdinaryPolicyOffAnExchangeTarget() throws Exception {
    apply(
        "policies",
        "'alternate-exchange':'strays','dead-letter-routing-key':'other','message-ttl':100");
    try (Workloads uses = new Workloads(vhost)) {
      vhost.request(
          "POST", "definitions", vhost.run("definitions events --shields-only").ok().out());

      check("events --target-exchange out", WORKS, name -> true, uses::exchangeTarget);
      assertThat(uses.strays()).isZero();
    }
  }

  /** The queues and exchanges of the test itself are shielded, as far as they can be. */
  private void apply(String kind, String definition) {
    String applyTo = kind.equals("policies") ? "all" : "queues";
    vhost.send(
        "PUT",
        kind + "/~/catch-all",
        "{'pattern':'.*','apply-to':'%s','definition':{%s}}".formatted(applyTo, definition));
    vhost.send(
        "PUT",
        "policies/~/own",
        "{'pattern':'^(strays|out)$','priority':9,'definition':{'max-length':9999}}");
  }

  private void check(String name, String codes, Predicate<String> subject, Workloads.Use use)
      throws Exception {
    if (codes.equals(WORKS)) {
      use.run();
    }
    vhost.eventually(
        "doctor " + name + " --json --observe 3s",
        run -> {
          assertThat(run.json().required("unchecked")).isEmpty();
          assertThat(codesOf(run, subject)).as("%s", run).isEqualTo(codes);
        });
  }

  private static String codesOf(Run run, Predicate<String> subject) {
    return Stream.of("findings", "notes")
        .flatMap(list -> run.json().required(list).valueStream())
        .filter(each -> each.path("subjects").valueStream().map(JsonNode::asText).anyMatch(subject))
        .map(each -> each.path("code").asText())
        .filter(code -> !code.equals("no-consumer"))
        .distinct()
        .sorted()
        .collect(Collectors.joining(" "));
  }

  private static Set<String> keysOfTheBroker(String kind) {
    String listed =
        Nodes.shared()
            .ctl(
                "eval",
                "[K || {K, _} <- rabbit_registry:lookup_all(%s)].".formatted(VALIDATORS.get(kind)));
    return Pattern.compile("[a-z][a-z-]+")
        .matcher(listed)
        .results()
        .map(key -> key.group())
        .collect(Collectors.toSet());
  }
}
