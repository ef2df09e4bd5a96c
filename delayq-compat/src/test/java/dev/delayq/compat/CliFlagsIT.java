package dev.delayq.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every command and flag of a release still exists, and takes as many values, or the changelog has
 * its step.
 */
class CliFlagsIT {

  @ParameterizedTest
  @MethodSource("dev.delayq.compat.Release#latest")
  void commandsAndFlagsAreKept(Release release) throws IOException {
    // Only a row that says "gone" counts, since other steps name flags that are still there.
    String steps =
        release
            .upgradeSteps()
            .lines()
            .filter(line -> line.contains(" gone"))
            .collect(Collectors.joining());
    Cli old = new Cli(release.build(), Map.of());
    Cli current = new Cli(Build.current(), Map.of());
    SoftAssertions softly = new SoftAssertions();
    List<String> compared = new ArrayList<>();

    Queue<String> commands = new ArrayDeque<>(List.of(""));
    while (!commands.isEmpty()) {
      String command = commands.remove();
      Help help = Help.of(old, command);
      softly
          .assertThat(Help.of(current, command).flags())
          .as("flags of 'delayq %s', against %s", command, release)
          .containsAll(
              help.flags().stream()
                  .filter(flag -> !steps.contains("`" + flag.replaceFirst("=.*", "") + "`"))
                  .toList());
      help.subcommands().forEach(name -> commands.add((command + " " + name).strip()));
      help.flags().forEach(flag -> compared.add(command + " " + flag));
    }

    assertThat(compared)
        .as("what was read from the release's help")
        .contains("parked discard -y", "parked list --limit=VALUE", "schedule --header=VALUE");
    softly.assertAll();
  }
}
