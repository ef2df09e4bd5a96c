package dev.delayq.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.Definitions;
import dev.delayq.DelayQueue;
import dev.delayq.cli.Run;
import dev.delayq.cli.terminal.ExitCode;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class OfflineTest {
  /** Unreadable, so that a command that gets as far as connecting fails before it does. */
  private static final Map<String, String> NO_BROKER = Map.of("DELAYQ_URI", "none");

  @Test
  void explainsARoute() {
    assertThat(run("--json explain 2 h 0.25 s --name orders").ok().out().strip().replace('"', '\''))
        .isEqualTo(
            "{'delayMillis':7200250,'cappedByQueueTtl':false,'hops':[{'queue':'orders.wait.300ms','stayMillis':250},{'queue':'orders.wait.2h','stayMillis':7200000}],'target':'orders'}");
    assertThat(run("explain 90s").ok().out().lines())
        .containsExactly(
            "1m 30s passes through 2 wait queues:",
            "  NAME.wait.30s  stays 30s",
            "  NAME.wait.1m   stays 1m",
            "  NAME           arrives");
  }

  @Test
  void explainFollowsTheLayoutFlags() {
    assertThat(run("explain --queue-ttl 2 days 3 days").ok().out()).startsWith("2d (capped");
    assertThat(run("explain 1m --client shop").ok().out()).contains("shop/shared.wait.1m");
    assertThat(run("explain 90s --precision 1m").ok().out()).contains("NAME.wait.2m");
    assertThat(run("explain 90s --single-wait-queue later --target-queue work").ok().out())
        .contains("later  stays 1m 30s", "work ");
  }

  @Test
  void explainSaysWhereTheNativeDelayHoldsAMessage() {
    assertThat(run("explain 90s --native-delay").ok().out().lines())
        .containsExactly(
            "1m 30s is held in the target queue itself, by the broker's native delay:",
            "  NAME  stays 1m 30s, hidden from consumers");
    assertThat(run("explain 90s --native-delay --target-exchange shop").ok().out().lines())
        .containsExactly(
            "1m 30s is held in the holding queue, by the broker's native delay:",
            "  NAME.wait.0s  stays 1m 30s",
            "  shop          arrives");
    assertThat(run("explain 90s --native-delay --json").out()).contains("\"heldIn\":\"NAME\"");
    assertThat(run("explain 0s --native-delay --json").out()).contains("\"heldIn\":null");
  }

  @Test
  void printsTheLibrarysDefinitions() {
    Definitions expected =
        DelayQueue.builder()
            .name("orders")
            .definitions(Duration.ofDays(2))
            .inVirtualHost("café")
            .forUser("app")
            .withConsumerQueue("mail");
    Run run =
        Run.of(
            Map.of(),
            Run.words(
                "definitions orders --up-to 2 days --vhost café --for-user app"
                    + " --consumer-queue mail"));
    assertThat(run.ok().json()).isEqualTo(Run.parse(expected.toJson()));
    assertThat(run.out()).doesNotContain("é");
  }

  @Test
  void joinsTheDefinitionsOfAClientsQueues() {
    Duration upTo = Duration.ofSeconds(2);
    Definitions expected =
        DelayQueue.builder()
            .name("a")
            .sharedWaitQueues("shop")
            .definitions(upTo)
            .and(
                DelayQueue.builder()
                    .name("b")
                    .sharedWaitQueues("shop")
                    .definitions(upTo)
                    .withRecurringJob("j"))
            .and(DelayQueue.builder().name("c").definitions(upTo))
            .forUser("app");
    String line =
        "definitions a --client shop --up-to 2s --for-user app --and b --recurring-job j --and=c"
            + " --own-wait-queues";
    assertThat(Run.of(Map.of(), Run.words(line)).ok().json())
        .isEqualTo(Run.parse(expected.toJson()));
  }

  @Test
  void packingAddsItsQueueWhichTheShieldsCover() {
    String line = "definitions a --up-to 2s --packing --and b";
    assertThat(
            Run.of(Map.of(), Run.words(line))
                .ok()
                .json()
                .required("queues")
                .findValuesAsText("name"))
        .contains("a.packs/all")
        .doesNotContain("b.packs/all");

    Run shields = Run.of(Map.of(), Run.words("definitions a --shields-only")).ok();
    assertThat("a.packs/all").matches(shields.json().at("/policies/0/pattern").asText());
    assertThat(
            Run.of(Map.of(), Run.words("definitions a --up-to 2s --packing --target-queue t"))
                .exits(2)
                .err())
        .contains("packing cannot be combined with --target-queue");
  }

  @Test
  void theShieldsAloneCreateNothing() {
    Run shields = Run.of(Map.of(), Run.words("definitions orders --shields-only")).ok();

    assertThat(shields.json().fieldNames()).toIterable().containsExactly("policies");
    assertThat(shields.json().findValuesAsText("name"))
        .containsExactly("delayq-orders", "delayq-orders/exchanges", "delayq-orders.keys");
  }

  @Test
  void onlyTheQueueWithGroupsGetsPartitions() {
    assertThat(
            run("definitions orders --uri amqp://localhost --up-to 1s --and mails --groups")
                .ok()
                .json()
                .required("queues")
                .findValuesAsText("name"))
        .filteredOn(name -> name.contains(".groups/"))
        .hasSize(8)
        .allMatch(name -> name.startsWith("mails."));
  }

  static Stream<String> commands() {
    return Stream.of(
        "status",
        "list",
        "doctor",
        "explain",
        "pause",
        "resume",
        "trigger",
        "schedule",
        "cancel",
        "cancel-all",
        "find",
        "pending",
        "parked",
        "parked list",
        "parked replay",
        "parked edit",
        "console",
        "show",
        "run-now",
        "move",
        "history",
        "parked discard",
        "purge",
        "delete",
        "prune",
        "definitions");
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandHasHelpAndIsInTheManual(String command) throws IOException {
    assertThat(run(command + " --help").ok().out()).startsWith("Usage: delayq " + command);
    assertThat(manual()).containsPattern("`" + command + "[` ]");
  }

  @Test
  void everyFlagInTheManualExists() throws IOException {
    Set<String> all = new HashSet<>();
    for (String command : commands().toList()) {
      Set<String> own = flagsIn(run(command + " --help").ok().out());
      all.addAll(own);
      Pattern line =
          Pattern.compile("delayq " + command + " (?!list|replay|edit|discard)[^`#\\n]*");
      try (DirectoryStream<Path> pages = Files.newDirectoryStream(Path.of("../docs"), "*.md")) {
        for (Path page : pages) {
          line.matcher(Files.readString(page))
              .results()
              .forEach(
                  shown -> assertThat(flagsIn(shown.group())).as(shown.group()).isSubsetOf(own));
        }
      }
    }
    assertThat(flagsIn(manual())).isNotEmpty().isSubsetOf(all);
  }

  private static Set<String> flagsIn(String text) {
    return Pattern.compile("--[a-z][a-z-]*")
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }

  @Test
  void everyErrorCodeIsInTheManual() throws IOException {
    assertThat(manual())
        .contains(
            Stream.of(ExitCode.values())
                .filter(exit -> exit.code() > 0 && exit.code() < 10)
                .map(
                    exit ->
                        "| "
                            + exit.code()
                            + " | `"
                            + exit.name().toLowerCase(Locale.ROOT).replace('_', '-')
                            + "` |")
                .toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "explain 30|has no unit",
        "explain -5m|negative",
        "explain 1s --precision 5s|10 ms, 100 ms",
        "explain 1s --queue-ttl 5|--queue-ttl: The delay",
        "explain 1s --queue-ttl|needs a delay",
        "explain 1s --target-queue a --target-exchange b|--target-exchange cannot be combined with"
            + " --target-queue",
        "explain 1s --native-delay --single-wait-queue a|--native-delay cannot be combined",
        "purge orders --native-delay --single-wait-queue a|with --single-wait-queue",
        "stats orders|the commands are status",
        "status a/b|ASCII letters",
        "console --port 70000|from 1 to 65535",
        "move orders k|either a DELAY",
        "move orders k 1h --at 2030-01-31T09:00Z|not both",
        "move orders k 30|has no unit",
        "history orders|either --key KEY or --id ID",
        "history orders --key k --last 1d --from 2020-01-31T09:00Z|not both",
        "history orders --key k --from 2020-01-31T09:00Z --until 2020-01-30T09:00Z|after the end",
        "trigger orders|either a JOB",
        "trigger orders job --key k|either a JOB",
        "parked edit orders --body a|--id ID or --key KEY",
        "parked edit orders --id a|Say what to change",
        "parked edit orders --id a --body a --body-file -|either --body TEXT",
        "status orders --interval 5s|needs --watch",
        "status orders -w --interval 5ms|1s or more",
        "schedule orders 5m|--body",
        "schedule orders --body x|DELAY",
        "schedule orders 5m --at 2030-01-01T00:00Z --body x|either",
        "schedule orders --at 2030-01-01T00:00 --body x|offset",
        "schedule orders --at 2030-01-01 00:00Z --body x|quotes",
        "schedule orders 5m --body x --header y|NAME=VALUE",
        "schedule orders 5m --body \ufffd|locale",
        "schedule orders 5m --body-file no-such-file|does not exist",
        "parked discard orders -y|--all",
        "parked replay orders --all --id 1|either",
        "parked discard orders -y --error-contains=|is empty",
        "parked list orders --limit 0|1 to 10000",
        "find orders|KEY",
        "find orders \ufffd|locale",
        "pending orders --limit 10001|1 to 10000",
        "pending orders --prefix \ufffd|locale",
        "definitions orders --up-to 1m --recurring-job a.b --uri amqp://127.0.0.1|ASCII letters",
        "definitions orders --up-to 1m --recurring-job a --without-keys|with --without-keys",
        "definitions orders --up-to 1m --recurring-job a --target-exchange x|with"
            + " --target-exchange",
        "doctor orders --min-replicas 0|1 or more",
        "prune|either NAME",
        "prune orders --client shop|either NAME",
        "prune orders --observe 1s|15s or more",
        "explain 1s --client a/b|ASCII letters",
        "definitions orders --up-to 1m --uri amqp://127.0.0.1 --and|NAME",
        "definitions orders --up-to 1m --uri amqp://127.0.0.1 --and a --for-user b|After --and",
        "definitions orders|--up-to"
      })
  void aUsageErrorIsOneLineThatSaysWhatIsAllowed(String line, String advice) {
    Run run = run(line).exits(2);
    assertThat(run.err()).hasLineCount(1).contains(advice);
    assertThat(run.out()).isEmpty();
  }

  @Test
  void errorsAreJsonToo() {
    assertThat(run("explain --queue-ttl 5 1s --json").exits(2).json().at("/error/code").asText())
        .isEqualTo("usage");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#",
        "status #",
        "status orders #",
        "status orders --url #",
        "status orders --url=#",
        "status orders --password hunter2",
        "status orders -phunter2",
        "status orders hunter2",
        "status orders --uri #/a/b",
        "status orders --uri # --uri #",
        "status orders --watch=#",
        "status orders --target-queue #",
        "status orders --target-queue --uri=#",
        "status orders --interval #",
        "explain #",
        "parked #",
        "parked list orders --limit #",
        "schedule orders --at # --body x",
        "schedule orders 1s --body-file #",
        "status me:hunter2@host",
        "status orders --uri amqp://me:hunter2",
        "status orders --uri amqp://me:hunter2%@host",
        "explain amqp://me:a@hunter2/b@host"
      })
  void noPasswordIsEchoed(String line) {
    Run run = run(line.replace("#", "amqp://me:hunter2@host.invalid") + " --json").exits(2);
    assertThat(run.out() + run.err()).doesNotContain("hunter2");
  }

  private static String manual() throws IOException {
    return Files.readString(Path.of("../docs/cli.md"));
  }

  private static Run run(String line) {
    return Run.of(NO_BROKER, Run.words(line));
  }
}
