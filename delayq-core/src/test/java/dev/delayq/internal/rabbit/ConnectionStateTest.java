package dev.delayq.internal.rabbit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionStateTest {
  private final Random random = new Random(9);

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void failuresVisitEveryAddressInTurnWithBoundedPauses(int addresses) {
    ConnectionState state = new ConnectionState.Up(0, 0, 0);
    List<Long> roundPauses = new ArrayList<>();
    for (int failure = 1; failure <= 100 * addresses; failure++) {
      state = state.failed(60_000, addresses, random);
      ConnectionState.Down down = (ConnectionState.Down) state;
      assertThat(down.address()).isEqualTo(failure % addresses);
      assertThat(down.pauseMillis()).isBetween(50L, failure % addresses == 0 ? 5_000L : 100L);
      if (failure % addresses == 0) {
        roundPauses.add(down.pauseMillis());
      }
    }
    assertThat(roundPauses.subList(0, 6)).isSorted();
    assertThat(roundPauses.subList(7, 100)).allMatch(pause -> pause >= 2_500);
    assertThat(new HashSet<>(roundPauses)).as("jitter").hasSizeGreaterThan(50);
  }

  @Test
  void onlyAConnectionThatLastsResetsThePause() {
    ConnectionState up = new ConnectionState.Down(0, 20, 0).connected(1_000);

    assertThat(((ConnectionState.Down) up.failed(2_000, 1, random)).pauseMillis())
        .isGreaterThanOrEqualTo(2_500);
    assertThat(((ConnectionState.Down) up.failed(11_000, 1, random)).pauseMillis())
        .isLessThanOrEqualTo(100);
  }

  @Test
  void nothingReopensAClosedLink() {
    ConnectionState closed = new ConnectionState.Closed();
    assertThat(List.of(closed.connected(1), closed.failed(1, 3, random))).containsOnly(closed);
  }
}
