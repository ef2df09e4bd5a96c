package dev.delayq.console.internal.parked;

import static java.time.Instant.EPOCH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.console.internal.work.Failure;
import dev.delayq.console.internal.work.Progress;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShelfTest {
  private final Shelf shelf = new Shelf();

  private static Instant at(int second) {
    return Instant.parse("2030-01-01T00:00:00Z").plusSeconds(second);
  }

  /** From second 0 to second 3. */
  private void pass(long counted, long seen) {
    shelf.count(counted, at(0));
    shelf.begin(new Progress(), at(0));
    shelf.end(new Snapshot(at(0), List.of(), seen, counted), at(3));
  }

  private boolean needsPassAfterCounting(long counted, int second) {
    shelf.count(counted, at(second));
    return shelf.needsPass(EPOCH, true, at(second));
  }

  @Test
  void aPassTellsTheMessagesInPacksUntilTheCountChangesOrItIsOld() {
    assertThat(shelf.messagesIn(3, at(0))).isEmpty();
    pass(3, 250);

    assertThat(shelf.messagesIn(shelf.count(0, at(4)), at(4))).contains(250L);
    assertThat(shelf.messagesIn(shelf.count(3, at(20)), at(20))).contains(250L);
    assertThat(shelf.messagesIn(4, at(20))).isEmpty();
    assertThat(shelf.messagesIn(3, at(700))).isEmpty();
  }

  @Test
  void aPassThatSawTooFewTellsNothingOfPacks() {
    pass(3, 2);

    assertThat(shelf.messagesIn(3, at(20))).isEmpty();
  }

  @Test
  void aCountThatAPassMayHaveSpoiltIsNotShown() {
    shelf.count(100, at(0));
    shelf.begin(new Progress(), at(0));
    assertThat(shelf.count(40, at(1))).isEqualTo(100);

    shelf.end(new Snapshot(at(0), List.of(), 100, 100), at(3));
    assertThat(shelf.count(0, at(8))).isEqualTo(100);
    assertThat(shelf.count(0, at(11))).isZero();
  }

  @Test
  void passesAgainOnlyForAChangeAndAfterResting() {
    pass(100, 100);

    assertThat(needsPassAfterCounting(101, 20)).isFalse();
    assertThat(needsPassAfterCounting(100, 40)).isFalse();
    assertThat(needsPassAfterCounting(101, 41)).isTrue();
    assertThat(needsPassAfterCounting(100, 700)).isTrue();
  }

  @Test
  void aPackIsNoChange() {
    pass(1, 100);

    assertThat(needsPassAfterCounting(1, 60)).isFalse();
  }

  @Test
  void passesAgainIfItSawFewerThanAreCounted() {
    pass(100, 60);

    assertThat(needsPassAfterCounting(100, 60)).isTrue();
    assertThat(needsPassAfterCounting(60, 61)).isFalse();
  }

  @Test
  void oneRequestGivesOnePassWhereNoneIsMadeUnasked() {
    assertThat(shelf.needsPass(EPOCH, false, at(0))).isFalse();
    assertThat(shelf.needsPass(at(-1), false, at(0))).isTrue();
    pass(100, 100);
    shelf.count(200, at(700));

    assertThat(shelf.needsPass(at(-1), false, at(700))).isFalse();
  }

  @Test
  void aFailedActionCostsTheSnapshotOnlyIfItTookSomething() {
    pass(100, 100);

    shelf.begin(new Progress(), at(4));
    shelf.abandon(0, at(5));
    assertThat(shelf.snapshot()).isPresent();

    shelf.begin(new Progress(), at(6));
    shelf.abandon(30, at(7));
    assertThat(shelf.snapshot()).isEmpty();
    assertThat(shelf.failure()).isEmpty();
    assertThat(shelf.count()).isEqualTo(70);
  }

  @Test
  void aScanThatFailsBeforeItBeginsUsesUpItsRequest() {
    shelf.fail(new Failure(503, "down", ""), at(1));

    assertThat(shelf.needsPass(at(0), false, at(60))).isFalse();
  }

  @Test
  void restsAfterAFailure() {
    shelf.begin(new Progress(), at(0));
    shelf.fail(new Failure(503, "down", ""), at(1));

    assertThat(needsPassAfterCounting(1, 2)).isFalse();
    assertThat(needsPassAfterCounting(1, 7)).isTrue();
  }
}
