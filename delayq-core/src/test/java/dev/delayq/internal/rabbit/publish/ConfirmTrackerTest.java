package dev.delayq.internal.rabbit.publish;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Message;
import dev.delayq.internal.format.Destination;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.DeclarationGroup;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.PublishRoute;
import dev.delayq.internal.support.FakeTicker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfirmTrackerTest {
  private static final List<DeclarationGroup> KNOWN =
      List.of(new DeclarationGroup("owner", List.of()));
  private static final List<DeclarationGroup> NEW =
      List.of(new DeclarationGroup("owner", List.of()));

  private record Sent(ConfirmChannel channel, long sequence, String id, PublishRoute route) {}

  private Sender sender = new Sender();
  private final Set<List<DeclarationGroup>> declared = new HashSet<>(Set.of(KNOWN));
  private final FakeTicker ticker = new FakeTicker();
  private final ConfirmTracker tracker =
      new ConfirmTracker(declared::contains, ofSeconds(30), ticker);
  private final ConfirmTracker.Effects effects = new ConfirmTracker.Effects();

  @Test
  void sendersTakeTurnsAndEachKeepsItsOrder() {
    List.of("a1", "a2", "a3", "a4", "a5").forEach(id -> add(id, "q"));
    assertThat(writeOne()).map(Sent::id).contains("a1");
    sender = new Sender();
    List.of("b1", "b2").forEach(id -> add(id, "q"));

    assertThat(writeAll()).map(Sent::id).containsExactly("a2", "b1", "a3", "b2", "a4", "a5");
  }

  @Test
  void closingOneSenderFailsOnlyItsPublishes() {
    add("before", "q");
    Sender first = sender;
    tracker.close(first, effects);
    add("after", "q");
    sender = new Sender();
    add("other", "q");
    tracker.close(first, effects);

    assertThat(effects.failed).map(each -> id(each.publish())).containsExactly("before", "after");
    assertThat(writeAll()).map(Sent::id).containsExactly("other");
  }

  @Test
  void aMessageForANewRouteHoldsUpNoOtherAndIsNotOvertaken() {
    add("first", route("q", NEW));
    add("other", "q");
    assertThat(writeAll()).map(Sent::id).containsExactly("other");
    assertThat(effects.toDeclare).containsOnlyKeys(List.of(NEW));

    declared.add(NEW);
    add("second", route("q", NEW));
    assertThat(writeAll()).isEmpty();
    tracker.declared(NEW, null, effects);
    assertThat(writeAll()).map(Sent::id).containsExactly("first", "second");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRouteThatKeepsChangingIsKeptInTheEndButNotThroughAnOutage(boolean outage) {
    add("m", "q");
    for (int declares = 0; declares < 3; declares++) {
      PublishRoute fresh = route("q", List.of(new DeclarationGroup("owner", List.of())));
      assertThat(tracker.take(tracker.peek(), fresh, 1, effects)).isNull();
      declared.add(fresh.needs());
      tracker.declared(fresh.needs(), null, effects);
    }

    ConfirmTracker.Write write =
        tracker.take(tracker.peek(), route("q", NEW), outage ? 20_000 : 50, effects);

    assertThat(write == null).isEqualTo(outage);
    assertThat(effects.toDeclare.containsKey(NEW)).isEqualTo(outage);
  }

  @Test
  void atItsDeadlineEachPublishSaysWhetherItMayBeStored() {
    add("written", "q");
    add("awaiting a declare", route("q", NEW));
    writeAll();
    add("ready", "q");

    ticker.advance(ofSeconds(30).minusNanos(1));
    tracker.tick(null, effects);
    assertThat(effects.failed).isEmpty();
    ticker.advance(Duration.ofNanos(1));
    tracker.tick("the connection was refused", effects);

    assertThat(effects.failed)
        .map(
            each ->
                id(each.publish())
                    + " "
                    + each.failure().reason()
                    + " "
                    + each.failure().mayHaveBeenStored())
        .containsExactly(
            "written UNCONFIRMED true",
            "awaiting a declare NOT_SENT false",
            "ready NOT_SENT false");
    assertThat(effects.failed)
        .allMatch(each -> each.failure().getMessage().contains("was refused"));
  }

  @Test
  void aNackedMessageIsSentAgainAfterABackoffAndRefusedTheThirdTime() {
    add("m", "q");
    for (int write = 1; write <= 3; write++) {
      Sent sent = writeAll().get(0);
      tracker.confirmed(sent.channel(), sent.sequence(), false, false, effects);
      pass(ofMillis(199));
      assertThat(writeAll()).isEmpty();
      pass(ofSeconds(1));
    }

    assertThat(effects.failed).map(each -> each.failure().reason()).containsExactly(Reason.REFUSED);
    assertThat(tracker.problems(sender)).singleElement().asString().contains("\"q\" refuses");
    pass(ofSeconds(60));
    assertThat(tracker.problems(sender)).isEmpty();
  }

  @Test
  void aChannelThatKeepsBeingNackedIsReplacedOnceAllItWroteIsAnswered() {
    add("m", "q");
    Sent first = writeAll().get(0);
    tracker.confirmed(first.channel(), first.sequence(), false, false, effects);
    pass(ofMillis(200));
    add("other", "q");
    List<Sent> second = writeAll();
    tracker.confirmed(first.channel(), second.get(0).sequence(), false, false, effects);
    pass(ofMillis(400));
    assertThat(writeAll()).isEmpty();
    assertThat(effects.toClose).isEmpty();

    confirm(second.get(1));

    assertThat(effects.toClose).containsExactly(first.channel());
    assertThat(writeAll()).singleElement().extracting(Sent::channel).isNotSameAs(first.channel());
    assertThat(effects.confirmed).map(ConfirmTrackerTest::id).containsExactly("other");
  }

  @Test
  void theLastTryAfterNacksTakesANewChannelAndNotAnIdleOne() {
    add("a", "q");
    add("b", "other");
    List<Sent> earlier = writeAll();
    earlier.forEach(this::confirm);
    add("m", "q");
    for (int write = 1; write <= 2; write++) {
      Sent sent = writeAll().get(0);
      tracker.confirmed(sent.channel(), sent.sequence(), false, false, effects);
      pass(ofSeconds(1));
    }

    assertThat(writeAll().get(0).channel()).isNotIn(earlier.stream().map(Sent::channel).toList());
  }

  @Test
  void aReturnedMessageIsNotConfirmedByTheAckThatFollows() {
    add("a", "q");
    add("b", "q");
    Sent last = writeAll().get(1);

    tracker.returned(last.channel(), "b", new byte[0]);
    confirm(last);

    assertThat(effects.confirmed).map(ConfirmTrackerTest::id).containsExactly("a");
    tracker.close(sender, effects);
    assertThat(effects.failed)
        .singleElement()
        .matches(failed -> !failed.failure().mayHaveBeenStored());
  }

  @Test
  void theReturnOfACallThatHasEndedDoesNotProveThatItsRepeatIsNotStored() {
    add("m", "q");
    writeAll();
    ticker.advance(ofSeconds(30));
    tracker.tick("alarm", effects);
    add("m", "q");
    Sent repeat = writeAll().get(0);

    tracker.returned(repeat.channel(), "m", new byte[0]);
    confirm(repeat);
    tracker.close(sender, effects);

    assertThat(effects.failed).hasSize(2).allMatch(each -> each.failure().mayHaveBeenStored());
  }

  @Test
  void aQueueThatReturnsMessagesIsNamedUntilItConfirmsOne() {
    add("timed out", "q");
    returnAll();
    pass(ofSeconds(30));
    assertThat(tracker.problems(sender))
        .singleElement()
        .asString()
        .contains("\"q\"", "returned it");

    add("returned", "q");
    returnAll();
    assertThat(tracker.problems(sender)).hasSize(1);

    add("stored", "q");
    writeAll().forEach(this::confirm);
    assertThat(tracker.problems(sender)).isEmpty();
  }

  @Test
  void aSilentQueueKeepsItsChannelToItselfAndIsNamed() {
    IntStream.range(0, 1_000).forEach(i -> add("stuck " + i, "dead"));
    List<Sent> stuck = writeAll();
    assertThat(stuck).hasSize(ChannelPool.MAX_UNANSWERED);

    pass(ChannelPool.STALL);
    assertThat(tracker.problems(sender))
        .singleElement()
        .asString()
        .contains("\"dead\" confirms nothing");
    pass(ofSeconds(25));
    assertThat(effects.failed)
        .hasSize(1_000)
        .allMatch(each -> each.failure().getMessage().contains("\"dead\""));
    add("healthy", "q");
    add("probe", "dead");
    add("behind the probe", "dead");

    List<Sent> sent = writeAll();
    assertThat(sent).map(Sent::id).containsExactly("healthy", "probe");
    assertThat(sent)
        .map(Sent::channel)
        .doesNotHaveDuplicates()
        .doesNotContain(stuck.get(0).channel());
    confirm(sent.get(1));
    assertThat(tracker.problems(sender)).isEmpty();
    assertThat(effects.replaceConnection).isFalse();
  }

  @Test
  void silenceUnderAnAlarmIsNoQueuesFault() {
    add("m", "q");
    writeAll();
    tracker.tick(null, effects);
    ticker.advance(ofSeconds(10));
    tracker.tick("alarm", effects);
    tracker.tick(null, effects);

    assertThat(tracker.problems(sender)).isEmpty();
  }

  @Test
  void silentQueuesThatTakeEveryChannelLeaveOneOnTheNextConnectionForTheOthersToShare() {
    IntStream.range(0, ChannelPool.MAX_CHANNELS).forEach(i -> add("dead", "dead " + i));
    add("q", "q");
    assertThat(writeAll()).hasSize(ChannelPool.MAX_CHANNELS);
    pass(ChannelPool.STALL);
    assertThat(effects.replaceConnection).isTrue();

    tracker.connectionChanged();
    IntStream.range(0, 1_000).forEach(i -> add("busy", "q"));
    add("other", "r");
    List<String> healthy = new ArrayList<>();
    for (List<Sent> sent = writeAll(); !sent.isEmpty(); sent = writeAll()) {
      sent.stream()
          .filter(each -> !each.id().contains("dead"))
          .forEach(each -> healthy.add(each.id()));
      sent.stream().filter(each -> !each.id().contains("dead")).forEach(this::confirm);
    }

    assertThat(healthy).hasSize(1_002);
    assertThat(healthy.indexOf("other")).isEqualTo(ChannelPool.MAX_UNANSWERED);
  }

  /** A broker that stores, confirms in any order, loses channels and refuses one message. */
  @Test
  void eachMessageEndsOnceAndIsConfirmedOnlyIfStored() {
    Random random = new Random(3);
    for (int run = 0; run < 300; run++) {
      effects.confirmed.clear();
      effects.failed.clear();
      List<String> ids = IntStream.range(0, 20).mapToObj(Integer::toString).toList();
      String culprit = ids.get(random.nextInt(ids.size()));
      ids.forEach(id -> add(id, "q"));
      Set<String> stored = new LinkedHashSet<>();
      Deque<Sent> onTheWire = new ArrayDeque<>();
      List<Sent> toConfirm = new ArrayList<>();
      for (int step = 0;
          step < 100_000 && effects.confirmed.size() + effects.failed.size() < ids.size();
          step++) {
        int dice = random.nextInt(100);
        boolean channelEnds = dice < 2;
        if (channelEnds) {
          tracker.connectionChanged();
        } else if (dice < 50) {
          writeOne().ifPresent(onTheWire::add);
        } else if (dice < 75 && !onTheWire.isEmpty()) {
          Sent sent = onTheWire.remove();
          channelEnds = sent.id().equals(culprit);
          if (channelEnds) {
            tracker.refused(
                sent.channel(), new DelayQueueException(Reason.REFUSED, "no", null), effects);
          } else {
            stored.add(sent.id());
            toConfirm.add(sent);
          }
        } else if (!toConfirm.isEmpty()) {
          Sent sent = toConfirm.get(random.nextInt(toConfirm.size()));
          boolean multiple = random.nextBoolean();
          toConfirm.removeIf(
              each -> each.equals(sent) || (multiple && each.sequence() < sent.sequence()));
          tracker.confirmed(sent.channel(), sent.sequence(), multiple, true, effects);
          assertThat(stored)
              .containsAll(effects.confirmed.stream().map(ConfirmTrackerTest::id).toList());
        }
        if (channelEnds) {
          onTheWire.clear();
          toConfirm.clear();
        }
      }
      List<String> innocent = ids.stream().filter(id -> !id.equals(culprit)).toList();
      assertThat(effects.failed).map(failed -> id(failed.publish())).containsExactly(culprit);
      assertThat(effects.confirmed)
          .map(ConfirmTrackerTest::id)
          .containsExactlyInAnyOrderElementsOf(innocent);
      assertThat(stored).as("first stored in call order").containsExactlyElementsOf(innocent);
      tracker.connectionChanged();
    }
  }

  private void pass(Duration time) {
    tracker.tick(null, effects);
    ticker.advance(time);
    tracker.tick(null, effects);
  }

  private void returnAll() {
    for (Sent sent : writeAll()) {
      tracker.returned(sent.channel(), sent.id(), new byte[0]);
      confirm(sent);
    }
  }

  private void confirm(Sent sent) {
    tracker.confirmed(sent.channel(), sent.sequence(), true, true, effects);
  }

  private void add(String id, String queue) {
    add(id, route(queue, KNOWN));
  }

  private void add(String id, PublishRoute route) {
    UserMessage content = UserMessage.of(Message.of("").withId(id));
    tracker.add(
        new PendingPublish(
            sender,
            new OutboundMessage(content, null, route, null, null),
            ticker.in(ofSeconds(30))),
        effects);
  }

  private static PublishRoute route(String queue, List<DeclarationGroup> needs) {
    return new PublishRoute("", null, Map.of(), null, needs, List.of(), Destination.queue(queue));
  }

  private Optional<Sent> writeOne() {
    ConfirmTracker.Next next = tracker.peek();
    return Optional.ofNullable(
            next == null ? null : tracker.take(next, next.publish().route, 1, effects))
        .map(
            write -> new Sent(next.channel(), write.sequence(), id(next.publish()), write.route()));
  }

  private List<Sent> writeAll() {
    List<Sent> written = new ArrayList<>();
    while (tracker.peek() != null) {
      writeOne().ifPresent(written::add);
    }
    return written;
  }

  private static String id(PendingPublish publish) {
    return publish.message.content().id();
  }
}
