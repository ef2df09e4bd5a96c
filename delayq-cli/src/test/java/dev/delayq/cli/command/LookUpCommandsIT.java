package dev.delayq.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueue;
import dev.delayq.Message;
import dev.delayq.Scheduled;
import dev.delayq.cli.BrokerTestBase;
import dev.delayq.cli.Run;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The commands find and pending, and what cancel says. */
class LookUpCommandsIT extends BrokerTestBase {
  private static final Duration HOUR = Duration.ofHours(1);

  @Test
  void findsAndListsKeysWithTheirTextEscaped() {
    DelayQueue application = vhost.client();
    application.schedule(Message.of("").withKey("a-1").withId("\033[2J"), HOUR.multipliedBy(2));
    Scheduled sooner = application.schedule(Message.of("").withKey("a-2").withId("two"), HOUR);
    application.schedule(Message.of("").withKey("b\u202e"), Duration.ZERO);

    JsonNode found = vhost.run("find orders a-2 --json").ok().json().required("message");
    assertThat(found.toString().replace('"', '\''))
        .isEqualTo(
            "{'key':'a-2','id':'two','state':'waiting','dueAt':'%s','attempt':1,'rule':null,'zone':null}",
            sooner.dueAt());
    assertThat(vhost.run("find orders a-1").ok().out()).contains("waiting", "\\u001b[2J");
    assertThat(vhost.run("find orders a").ok().out()).contains("Nothing is pending");
    assertThat(vhost.run("pending orders").ok().out())
        .containsSubsequence("b\\u202e  due", "a-2      waiting", "a-1", "3 pending keys found")
        .doesNotContain("\033", "\u202e");
    assertThat(vhost.run("pending orders --prefix a- --json").ok().json().findValuesAsText("key"))
        .containsExactly("a-2", "a-1");
    assertThat(vhost.run("pending orders --prefix a- --limit 1").ok().out())
        .contains("a-2", "beyond --limit")
        .doesNotContain("a-1");
  }

  @Test
  void whatTheRecordsDoNotGiveIsUnknown() throws Exception {
    vhost.client().cancel("creates-the-stream");
    Channel channel = vhost.channel();
    channel.confirmSelect();
    String records = "delayq-keys 1 old\n1 open 37 k\n2 commit old:1\n";
    channel.basicPublish("", "orders.keys", null, records.getBytes(UTF_8));
    channel.waitForConfirmsOrDie();

    assertThat(vhost.run("find orders k").ok().out())
        .contains("due      unknown", "id       unknown");
    JsonNode listed = vhost.run("pending orders --json").ok().json().at("/messages/0");
    assertThat(listed.required("id").isNull()).isTrue();
    assertThat(listed.required("dueAt").isNull()).isTrue();
  }

  @Test
  void noLookUpCreatesTheKeyStream() {
    vhost.client().close();

    assertThat(vhost.run("find orders k --json").ok().json().required("message").isNull()).isTrue();
    assertThat(vhost.run("pending orders --json").ok().json().required("messages")).isEmpty();
    assertThat(wasPending(vhost.run("cancel orders k --json"))).isEqualTo("false");
    assertThat(vhost.everything()).doesNotContain("orders.keys");
  }

  @Test
  void aTargetExchangeHasNoKeys() {
    vhost.client(builder -> builder.targetExchange("amq.topic")).close();

    for (String line : new String[] {"find orders k", "pending orders", "cancel orders k"}) {
      assertThat(vhost.run(line).exits(2).err()).contains("exchange");
    }
  }

  @Test
  void cancelSaysWhetherAnythingWasPending() {
    DelayQueue application = vhost.client();

    // Repeated, because on a busy machine a look-up can run out of time.
    application.schedule(Message.of("").withKey("k"), HOUR);
    vhost.eventually(
        "cancel orders k --json",
        run -> {
          assertThat(application.find("k")).isEmpty();
          application.schedule(Message.of("").withKey("k"), HOUR);
          assertThat(wasPending(run)).isEqualTo("true");
        });
    vhost.eventually(
        "cancel orders other", run -> assertThat(run.ok().out()).contains("Nothing was pending"));
  }

  @Test
  void aUserWhoMayNotReadTheKeysStillCancels() {
    DelayQueue application = vhost.client();
    application.schedule(Message.of("").withKey("k"), HOUR);
    vhost.environment.put("DELAYQ_URI", vhost.addUser(""));
    vhost.send("PUT", "permissions/~/~", "{'configure':'.*','write':'.*','read':'^$'}");

    vhost.run("find orders k").exits(5);
    Run cancel = vhost.run("cancel orders k --json");

    assertThat(wasPending(cancel)).isEqualTo("null");
    assertThat(cancel.err()).contains("The look-up");
    assertThat(application.find("k")).isEmpty();
  }

  private static String wasPending(Run cancel) {
    return cancel.ok().json().required("wasPending").toString();
  }
}
