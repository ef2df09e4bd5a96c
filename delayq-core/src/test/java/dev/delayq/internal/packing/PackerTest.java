package dev.delayq.internal.packing;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.DelayQueue;
import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.Message;
import dev.delayq.internal.format.DelayHeaders;
import dev.delayq.internal.format.HeaderNames;
import dev.delayq.internal.format.InboundMessage;
import dev.delayq.internal.format.MixedPack;
import dev.delayq.internal.format.Pack;
import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.layout.DefinitionsDocument;
import dev.delayq.internal.layout.DelaySettings;
import dev.delayq.internal.layout.Layout;
import dev.delayq.internal.layout.MessageEncoder;
import dev.delayq.internal.layout.OutboundMessage;
import dev.delayq.internal.layout.Timing;
import dev.delayq.internal.layout.Topologies;
import dev.delayq.internal.layout.Topology;
import dev.delayq.internal.packing.PackPlanner.Sharing;
import dev.delayq.internal.support.Deadline;
import dev.delayq.internal.support.FakeTicker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class PackerTest {
  private static final String DELIVERY_TIME = HeaderNames.NATIVE_DELIVERY_TIME;

  private record Sent(OutboundMessage message, Deadline deadline, CompletableFuture<Long> confirm) {
    InboundMessage asDelivered() {
      BasicProperties properties =
          MessageEncoder.properties(message, message.route(), 2_000, "guest");
      return new InboundMessage("", properties, message.content().body(), false);
    }

    List<String> ids() {
      List<InboundMessage> members = new ArrayList<>(Pack.members(asDelivered()));
      entries().forEach(each -> members.add(Pack.decode(each.member())));
      return members.isEmpty()
          ? List.of(message.content().id())
          : members.stream().map(each -> each.properties().getMessageId()).toList();
    }

    List<MixedPack.Entry> entries() {
      return MixedPack.entries(asDelivered());
    }
  }

  private record Timer(long at, Runnable step) {}

  private final FakeTicker ticker = new FakeTicker();
  private final List<Sent> sent = new ArrayList<>();
  private final Queue<Timer> timers = new PriorityQueue<>((a, b) -> Long.signum(a.at() - b.at()));
  private DelaySettings settings = Topologies.of("orders").settings();
  private Layout layout;
  private Packer packer = packer(Sharing.LARGEST_STEP);
  private long wallClock = 1_000;

  @Test
  void theFirstFewGoAloneAndTheRestWithTheNextConfirm() {
    List<CompletableFuture<Long>> calls =
        IntStream.range(0, 10).mapToObj(i -> publish("m" + i, 0, 100)).toList();
    var unused = publish("another delay", 0, 200);
    assertThat(sent).flatMap(Sent::ids).containsExactly("m0", "m1", "m2", "m3");

    sent.get(0).confirm().complete(5L);
    assertThat(sent.get(4).ids()).containsExactly("m4", "m5", "m6", "m7", "m8", "m9");
    assertThat(calls.get(9)).isNotDone();

    sent.get(4).confirm().complete(2_000L);
    assertThat(sent.get(5).ids()).containsExactly("another delay");
    assertThat(calls.get(9)).as("the time in its stamp").isCompletedWithValue(1_000L);
  }

  @Test
  void eachMessageIsSentOnceAndInOrderInPacksThatKeepTheLimits() {
    Random random = new Random(1);
    List<String> ids = IntStream.range(0, 5_000).mapToObj(Integer::toString).toList();
    List<CompletableFuture<Long>> calls = new ArrayList<>();
    int confirmed = 0;
    for (String id : ids) {
      calls.add(publish(id, random.nextInt(200) == 0 ? random.nextInt(100_000) : 10, 100));
      if (random.nextInt(80) == 0 && confirmed < sent.size()) {
        sent.get(confirmed++).confirm().complete(1L);
      }
    }
    while (confirmed < sent.size()) {
      sent.get(confirmed++).confirm().complete(1L);
    }

    assertThat(calls).allMatch(CompletableFuture::isDone);
    assertThat(sent).flatMap(Sent::ids).isEqualTo(ids);
    assertThat(sent).hasSizeLessThan(250);
    assertThat(sent)
        .map(each -> Pack.members(each.asDelivered()))
        .allMatch(
            members ->
                members.stream().mapToInt(each -> each.body().length).sum() <= Pack.MAX_BYTES);
  }

  @Test
  void withNoConfirmTheyGoOnByTheEarliestDeadline() {
    fillTheLane();
    Deadline soon = ticker.in(ofSeconds(1));
    var unused = publish("patient", 0, 100);
    unused = add(Message.of("").withId("hurried"), new Timing.After(100), soon);

    letTheTimeRunOut();

    assertThat(sent.get(4).ids()).containsExactly("patient", "hurried");
    assertThat(sent.get(4).deadline()).isSameAs(soon);
  }

  @ParameterizedTest
  @CsvSource({
    "REFUSED, false, 2",
    "NOT_SENT, false, 2",
    "REFUSED, true, 0",
    "UNCONFIRMED, true, 0"
  })
  void theMembersOfAPackThatIsCertainlyNotStoredAreTriedAlone(
      Reason reason, boolean mayBeStored, int alone) {
    fillTheLane();
    List<CompletableFuture<Long>> calls = List.of(publish("a", 0, 100), publish("b", 0, 100));
    letTheTimeRunOut();

    sent.get(4)
        .confirm()
        .completeExceptionally(new DelayQueueException(reason, "no", null, null, mayBeStored));

    assertThat(sent).hasSize(5 + alone);
    assertThat(calls).allMatch(call -> call.isCompletedExceptionally() == (alone == 0));
  }

  @Test
  void aPackHasTheNativeDeliveryTimeAndItsMembersKeepTheUsers() {
    settings =
        ((DefinitionsDocument)
                DelayQueue.builder().name("orders").nativeDelay().definitions(ofSeconds(1)))
            .settings();
    packer = packer(Sharing.STEP_OF_THE_PRECISION);
    for (int delay : List.of(300, 300, 300, 300, 250, 201)) {
      var unused =
          add(
              Message.of("a").withHeader(DELIVERY_TIME, 5L),
              new Timing.After(delay),
              ticker.in(ofSeconds(1)));
    }
    letTheTimeRunOut();

    InboundMessage pack = sent.get(4).asDelivered();
    // It counts from the write, as a wait queue would.
    assertThat(pack.header(DELIVERY_TIME)).isEqualTo(2_250L);
    assertThat(Pack.members(pack))
        .hasSize(2)
        .allMatch(each -> Layout.of(new Topology(settings)).promisesDueTime(each.asRouted()))
        .allMatch(each -> UserMessage.of(each).headers().equals(Map.of(DELIVERY_TIME, 5L)));
  }

  @Test
  void delaysWithOneLargestStepWaitItTogether() {
    fillTheLane();
    var unused = publish("a", 0, 7_200_000 + 300_000);
    unused = publish("b", 0, 7_200_000 + 100);
    unused = publish("c", 0, 3_600_000);
    letTheTimeRunOut();

    assertThat(sent.get(4).message().route()).hasToString("orders.wait.2h -> orders.packs/all");
    assertThat(sent.get(4).entries())
        .map(MixedPack.Entry::restMillis)
        .containsExactly(299_750L, 0L);
    assertThat(sent.get(5).message().route()).hasToString("orders.wait.1h -> orders");
  }

  @Test
  void delaysThatRoundAlikeNeedNoClientOnTheirWay() {
    fillTheLane();
    var unused = publish("a", 0, 90_001);
    unused = publish("b", 0, 90_060);
    letTheTimeRunOut();

    assertThat(sent.get(4).message().route())
        .hasToString("orders.wait.100ms -> orders.wait.30s -> orders.wait.1m -> orders");
    assertThat(Pack.members(sent.get(4).asDelivered())).hasSize(2);
  }

  @Test
  void aPackKeepsItsPlaceForAMomentWhileSeveralLanesWait() {
    fillTheLane();
    for (long delay : new long[] {200, 200, 200, 300, 400}) {
      var unused = publish("at " + delay, 0, delay);
    }
    sent.get(0).confirm().complete(1L);
    timers.clear();

    sent.get(4).confirm().complete(1L);
    assertThat(sent).hasSize(5);

    List.copyOf(timers).forEach(timer -> timer.step().run());
    assertThat(sent.get(5).ids()).containsExactly("at 300");
  }

  @Test
  void messagesThatCannotShareAPackDoNotWaitForEachOther() {
    packer = packer(Sharing.TIMING);

    for (int delay = 1; delay <= 64; delay++) {
      var unused = publish("m", 0, delay);
    }

    assertThat(sent).hasSize(64);
  }

  @Test
  void aCloseSendsAllThatWaitsWithNoTimer() {
    fillTheLane();
    var unused = publish("before", 0, 200);

    packer.close();
    unused = publish("after", 0, 300);

    assertThat(sent).flatMap(Sent::ids).endsWith("before", "after");
  }

  @Test
  void aQueueThatConfirmsNothingHoldsUpOthersOnlyForTheLongestWait() {
    fillTheLane();
    ticker.advance(Packer.LONGEST_WAIT);

    var unused = publish("next", 0, 200);

    assertThat(sent.get(4).ids()).containsExactly("next");
  }

  /** The wall clock jumps about, which may move only the messages that are due at an instant. */
  @ParameterizedTest
  @EnumSource(Sharing.class)
  void whatIsStoredWaitsNoLessThanWasAskedAndLittleMore(Sharing sharing) {
    packer = packer(sharing);
    Random random = new Random(26);
    Map<String, Long> dueByTheTicker = new HashMap<>();
    int confirmed = 0;
    int checked = 0;
    long start = ticker.nanoTime();
    for (int i = 0; i < 20_000; i++) {
      long delay = random.nextLong(1L << (1 + random.nextInt(23)));
      dueByTheTicker.put("m" + i, NANOSECONDS.toMillis(ticker.nanoTime() - start) + delay);
      wallClock = random.nextLong(1L << 40);
      var unused = publish("m" + i, 0, delay);
      if (random.nextInt(20) == 0 && confirmed < sent.size()) {
        sent.get(confirmed++).confirm().complete(1L);
      }
      for (; checked < sent.size(); checked++) {
        Sent one = sent.get(checked);
        long end =
            NANOSECONDS.toMillis(ticker.nanoTime() - start)
                + one.message().route().delay().toMillis();
        List<String> ids = one.ids();
        List<MixedPack.Entry> entries = one.entries();
        for (int at = 0; at < ids.size(); at++) {
          long rest = entries.isEmpty() ? 0 : entries.get(at).restMillis();
          assertThat(end + rest - dueByTheTicker.get(ids.get(at))).isBetween(0L, 100L + 251);
        }
      }
      ticker.advance(Duration.ofMillis(random.nextInt(2)));
      while (!timers.isEmpty() && timers.element().at() - ticker.nanoTime() <= 0) {
        timers.remove().step().run();
      }
    }
    assertThat(sent.stream().anyMatch(each -> !each.entries().isEmpty()))
        .isEqualTo(sharing == Sharing.LARGEST_STEP);
    assertThat(checked).isBetween(1_000, 19_000);
  }

  private void fillTheLane() {
    for (int i = 0; i < Packer.MAX_UNCONFIRMED; i++) {
      var unused = publish("first", 0, 100);
    }
  }

  private void letTheTimeRunOut() {
    ticker.advance(Packer.LONGEST_WAIT);
    List.copyOf(timers).forEach(timer -> timer.step().run());
  }

  private Packer packer(Sharing sharing) {
    layout = Layout.of(new Topology(settings));
    return new Packer(
        new PackPlanner(settings.names(), settings.precision(), layout, () -> sharing),
        (message, deadline) -> {
          sent.add(new Sent(message, deadline, new CompletableFuture<>()));
          return sent.get(sent.size() - 1).confirm();
        },
        (pause, step) -> timers.add(new Timer(ticker.nanoTime() + pause.toNanos(), step)),
        this::now);
  }

  private Moment now() {
    return new Moment(wallClock, ticker.nanoTime());
  }

  private CompletableFuture<Long> publish(String id, int bytes, long delay) {
    return add(
        Message.of(new byte[bytes]).withId(id), new Timing.After(delay), ticker.in(ofSeconds(30)));
  }

  private CompletableFuture<Long> add(Message message, Timing timing, Deadline deadline) {
    OutboundMessage outbound =
        OutboundMessage.delayed(
            UserMessage.of(message), DelayHeaders.blank(settings.names()), timing, layout, 0);
    Member member = Member.of(outbound, "guest", deadline, now());
    packer.add(List.of(member));
    return member.sent;
  }
}
