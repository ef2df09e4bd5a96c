package dev.delayq.internal.rabbit.consume;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.ConsumerHandle;
import dev.delayq.Health;
import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.broker.Settlement.Reply;
import dev.delayq.internal.support.Failures;
import dev.delayq.internal.support.Pace;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueueConsumerTest {
  private static final int MEGABYTE = 1 << 20;

  private final ByteBudget budget = new ByteBudget(8 * MEGABYTE, 1_000);

  @Test
  void aMultipleAckCoversNothingThatIsRunningRejectedOrSkipped() {
    ScriptedConsumer test = start(5, 8);
    test.deliver(3);
    test.link("q").lastTag++;
    test.deliver(1);

    test.finish(test.runs.get(1), Settlement.of(Reply.REJECT));
    test.finish(test.runs.get(1), Settlement.ACK);
    test.finish();
    test.pass(100);

    assertThat(test.steps).containsExactly("reject 2", "ack 3", "ack 1*", "close q", "open q 8");
  }

  @Test
  void anAckWaitsBrieflyForOthersOnlyWhileThereIsMoreToHandle() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(4);
    test.finish();
    test.finish();
    assertThat(test.steps).isEmpty();

    test.pass(10);
    test.finish();
    assertThat(test.steps).containsExactly("ack 2*", "ack 3*");
  }

  @Test
  void aPauseLetsTheHandlerEndAcknowledgesAndOnlyThenClosesTheChannel() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(3);
    test.deliver(test.link("q"), "worn", 1, 0, 2);

    test.consumer.pause(true);
    test.confirmCopies();
    test.pass(1_000);
    assertThat(test.takeSteps())
        .containsExactly("worn to BACK_OF_THE_QUEUE", "close suspects", "ack 4");

    test.finish();
    assertThat(test.takeSteps()).containsExactly("ack 1*");
    test.pass(100);
    assertThat(test.steps).containsExactly("close q");
    assertThat(budget.held()).isZero();
  }

  @Test
  void aCloseThatRunsOutOfTimeInterruptsAndAcknowledgesNothing() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(1);

    test.close(ofSeconds(1));
    test.pass(1_000);
    test.finish();

    assertThat(test.steps).containsExactly("close suspects", "interrupt m1", "close q");
    assertThat(test.consumer.ended).isDone();
  }

  @Test
  void atAStopAPackThatHasBegunIsSplitAndOneThatHasNotStaysWhole() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(test.link("q"), "a", 3, 0, 0);
    test.deliver(test.link("q"), "b", 3, 0, 0);

    test.consumer.pause(true);
    test.finish();
    test.confirmCopies();
    test.pass(100);

    assertThat(test.steps)
        .containsExactly(
            "a.1 to BACK_OF_THE_QUEUE",
            "a.2 to BACK_OF_THE_QUEUE",
            "close suspects",
            "ack 1*",
            "close q");
  }

  @Test
  void aMemberThatCannotBeSentOnRunsHereAfterAll() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(test.link("q"), "a", 2, 0, 0);
    test.pass(5_000);

    test.copies.get(0).completeExceptionally(Failures.closed());
    test.pass(6_000);
    test.finish();

    assertThat(test.copies).hasSize(1);
    assertThat(test.running()).containsExactly("a.1");
  }

  @Test
  void thePrefetchFallsToSuitPacksDoublesForSingleMessagesAndIsRestoredWhenIdle() {
    ScriptedConsumer test = start(1, 32);
    IntStream.range(0, 32).forEach(i -> test.deliver(test.link("q"), "pack " + i, 100, 0, 0));
    IntStream.range(0, 200).forEach(i -> test.finish());
    test.pass(100);
    assertThat(test.takeSteps()).endsWith("ack 2*", "close q", "open q 2");

    test.deliver(2);
    test.pass(1_100);
    test.finish();
    assertThat(test.steps).as("a draining subscription earns no credit").isEmpty();
    test.finish();
    test.pass(100);
    assertThat(test.takeSteps()).containsExactly("ack 2*", "close q", "open q 4");

    test.pass(3_000);
    assertThat(test.steps).containsExactly("close q", "open q 32");
  }

  @Test
  void aMessageThatHasComeBackFiveTimesWaitsForItsMoveHoweverOftenThatFails() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(test.link("q"), "poison", 1, 0, 5);

    test.copies.get(0).completeExceptionally(Failures.closed());
    test.pass(1_500);

    assertThat(test.running()).isEmpty();
    assertThat(test.copies).hasSize(2);
    assertThat(test.consumer.problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.REPUBLISH_FAILING);
  }

  @Test
  void aConsumerThatExpectsPacksAsksForFewAtFirst() {
    ScriptedConsumer test =
        new ScriptedConsumer(4, 128, null, Pace.UNLIMITED, budget) {
          @Override
          public int messagesPerDelivery() {
            return 100;
          }
        };

    test.pass(3_000);

    assertThat(test.steps).containsExactly("open suspects 1", "open q 4");
  }

  @Test
  void healthTellsOfMessagesThatASlowHandlerKeepsFromGoingBack() {
    ScriptedConsumer test =
        started(new ScriptedConsumer(2, 32, ofMinutes(20), Pace.UNLIMITED, budget));
    test.deliver(10);
    test.consumer.pause(true);
    test.consumer.pause(false);

    test.pass(59_000);
    assertThat(test.consumer.problems()).isEmpty();
    test.pass(1_100);
    assertThat(test.consumer.problems()).singleElement().asString().contains("to give back");
  }

  @Test
  void aMessageThatWaitsForABatchThatHangsIsNotBlamedAlone() {
    ScriptedConsumer test =
        started(
            new ScriptedConsumer(2, 32, ofSeconds(1), new Pace(2, ofMillis(100), null), budget));
    test.deliver(2);
    test.pass(1_100);
    test.confirmCopies();

    test.deliver(test.link("q"), "m2", 1, 0, 0);
    test.takeSteps();
    test.pass(1_300);

    assertThat(test.steps).contains("time out m2 with others");
  }

  @Test
  void aStepThatThrowsShowsInHealthAndIsTriedAgain() {
    ScriptedConsumer test = start(1, 32);
    test.isOutOfThreads = true;
    test.consumer.pause(true);
    test.pass(100);
    assertThat(test.consumer.problems()).singleElement().asString().contains("native thread");

    test.isOutOfThreads = false;
    test.pass(100);

    assertThat(test.steps).containsExactly("close suspects", "close q");
    assertThat(test.consumer.problems()).isEmpty();
  }

  @Test
  void consumersShareOneBoundOnBytesAndNoneIsStarved() {
    ScriptedConsumer first = start(1, 32);
    ScriptedConsumer second = start(1, 32);

    for (ScriptedConsumer each : List.of(first, second)) {
      IntStream.range(0, 32).forEach(i -> each.deliver(each.link("q"), "m" + i, 1, MEGABYTE, 0));
    }

    assertThat(budget.held()).isBetween(8L * MEGABYTE, 9L * MEGABYTE);
    second.finish();
    second.pass(100);
    assertThat(second.steps).containsExactly("ack 1*", "close q", "open q 1");
  }

  @Test
  void retriesThatAreNotConfirmedMakeRoomForOthersUpToABound() {
    ScriptedConsumer test = start(1, 2);
    for (int i = 0; i < 20 && test.link("q").lastTag == 0; i++) {
      test.deliver(2);
      test.finishWithRetry();
      test.finishWithRetry();
      test.pass(2_100);
    }
    assertThat(test.takeSteps()).containsOnly("open q 2").hasSize(Feed.MAX_SUBSCRIPTIONS - 1);

    test.confirmCopies();
    test.pass(100);
    assertThat(test.steps).filteredOn("close q"::equals).hasSize(Feed.MAX_SUBSCRIPTIONS - 1);
  }

  @Test
  void afterACancelItLetsTheDeletionOfItsQueueEnd() {
    ScriptedConsumer test = start(1, 1);
    test.pass(60_000);

    test.link("q").listener.lost(Loss.CANCELLED, "deleted");

    test.pass(900);
    assertThat(test.takeSteps()).containsExactly("close q");
    test.pass(200);
    assertThat(test.steps).containsExactly("open q 1");
  }

  @Test
  void losingASubscriptionThatHasASuccessorIsNoOutage() {
    ScriptedConsumer test = start(1, 1);
    ScriptedConsumer.Link old = test.link("q");
    test.deliver(1);
    test.finishWithRetry();
    test.pass(2_100);

    old.listener.lost(Loss.OTHER, "gone");

    assertThat(test.steps).containsExactly("open q 1", "close q");
    assertThat(test.consumer.problems()).isEmpty();
  }

  @Test
  void aSuspectsRetryThatIsNotConfirmedOpensNoSecondSubscription() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(test.link("suspects"), "s", 1, 0, 0);
    test.finishWithRetry();

    test.pass(5_000);

    assertThat(test.steps).isEmpty();
  }

  @Test
  void nothingStartsWhileSuspectsAreOnTheirWayOrBesideOneThatHasComeBack() {
    ScriptedConsumer test = start(4, 32);
    test.deliver(test.link("q"), "third time", 1, 0, 3);
    test.deliver(1);
    assertThat(test.steps).containsExactly("third time to SUSPECTS");
    assertThat(test.runs).isEmpty();

    test.confirmCopies();
    test.deliver(test.link("suspects"), "s", 1, 0, 4);
    test.pass(5_400);
    assertThat(test.running()).containsExactly("s");
    test.pass(200);
    assertThat(test.running()).containsExactly("s", "m1");
  }

  @Test
  void aSuspectWaitsForAMoveThatIsSlowToBeConfirmedAndOthersGoOn() {
    ScriptedConsumer test = start(4, 32);
    test.deliver(test.link("q"), "third time", 1, 0, 3);
    test.deliver(test.link("suspects"), "s", 1, 0, 0);
    test.deliver(1);

    test.pass(3_000);
    assertThat(test.running()).containsExactly("m1");
    test.confirmCopies();
    test.pass(600);
    assertThat(test.running()).containsExactly("m1", "s");
  }

  @Test
  void aSuspectIsParkedAtItsFifthReturnUnlessThisConsumerLostItsConnection() {
    ScriptedConsumer test = start(1, 32);
    test.deliver(test.link("suspects"), "first", 1, 0, 5);
    test.link("suspects").listener.lost(Loss.CONNECTION, "cut");
    test.pass(1_000);
    test.deliver(test.link("suspects"), "excused", 1, 0, 5);
    test.pass(60_000);
    test.deliver(test.link("suspects"), "later", 1, 0, 5);

    assertThat(test.steps)
        .containsSubsequence("first to PARKED", "excused to SUSPECTS", "later to PARKED");
  }

  @Test
  void aMessageThatIsStillRunningWaitsWhileOthersPassItAndThenTimesOut() {
    ScriptedConsumer test =
        started(new ScriptedConsumer(2, 32, ofSeconds(1), Pace.UNLIMITED, budget));
    test.deliver(test.link("q"), "hangs", 1, 0, 0);
    test.pass(1_000);
    test.confirmCopies();

    test.deliver(test.link("q"), "hangs", 1, 0, 0);
    test.deliver(1);
    assertThat(test.running()).containsExactly("hangs", "m1");
    test.finish(test.runs.get(1), Settlement.ACK);
    test.pass(1_000);

    assertThat(test.steps)
        .containsExactly("interrupt hangs", "time out hangs", "ack 1*", "ack 3", "time out hangs");
  }

  @Test
  void whileEveryHandlerIgnoresItsTimeoutTheOtherMessagesGoBack() {
    ScriptedConsumer test =
        started(new ScriptedConsumer(1, 32, ofSeconds(1), Pace.UNLIMITED, budget));
    test.deliver(2);
    test.pass(1_000);
    test.confirmCopies();
    test.pass(5_100);
    assertThat(test.takeSteps()).endsWith("close suspects", "close q");
    assertThat(test.consumer.problems())
        .map(Health.Problem::kind)
        .containsExactly(Health.Kind.CONSUMER_STALLED);

    test.finish();
    test.pass(10);
    assertThat(test.steps).containsExactly("open suspects 1", "open q 32");
  }

  @Test
  void aRateLimitTakesOneSecondsWorthAndMoreWhileHandlersAreSlow() {
    Pace twoASecond = new Pace(1, Duration.ZERO, new Pace.Rate(2, ofSeconds(1)));
    ScriptedConsumer test = new ScriptedConsumer(8, 256, null, twoASecond, budget);
    assertThat(test.takeSteps()).endsWith("open q 2");

    test.deliver(2);
    test.pass(3_000);

    assertThat(test.steps)
        .as("more at first, and less again when no more comes")
        .containsExactly("open q 4", "close q", "open q 2");
  }

  @Test
  void aConsumerHoldsNothingWhileItsNextPermitIsFarOff() {
    ScriptedConsumer test =
        started(
            new ScriptedConsumer(
                1, 32, null, new Pace(1, Duration.ZERO, new Pace.Rate(1, ofMinutes(1))), budget));
    test.deliver(1);
    test.finish();
    test.pass(29_000);
    assertThat(test.takeSteps()).containsExactly("close suspects", "ack 1*", "close q");
    assertThat(test.consumer.state()).isEqualTo(ConsumerHandle.State.RUNNING);

    test.pass(1_100);
    assertThat(test.steps).containsExactly("open suspects 1", "open q 1");
  }

  @Test
  void aBatchWaitsToFillOnlyWhileMoreCanCome() {
    ScriptedConsumer test =
        started(new ScriptedConsumer(1, 20, null, new Pace(10, ofMinutes(1), null), budget));
    test.deliver(3);
    test.pass(100);
    assertThat(test.runs).isEmpty();

    IntStream.range(0, 2)
        .forEach(i -> test.deliver(test.link("q"), "large " + i, 1, 5 * MEGABYTE, 0));

    assertThat(test.running()).containsExactly("m1", "m2", "m3", "large 0");
  }

  private ScriptedConsumer start(int concurrency, int prefetch) {
    return started(new ScriptedConsumer(concurrency, prefetch, null, Pace.UNLIMITED, budget));
  }

  private static ScriptedConsumer started(ScriptedConsumer test) {
    test.steps.clear();
    return test;
  }
}
