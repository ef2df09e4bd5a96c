package dev.delayq.devbroker.internal.server;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Who runs PostgreSQL and its poolers. They should not run as root, so root uses nobody. */
record Account(boolean root) {
  private static final String NOBODY = "65534";

  static Account current() {
    return new Account(ServerProcess.run(List.of("id", "-u")).equals("0"));
  }

  /** Takes over a directory and the files that are in it by now. */
  void own(Path directory) {
    if (root) {
      ServerProcess.run(List.of("chown", "-R", NOBODY, directory.toString()));
    }
  }

  List<String> command(Path program, String... arguments) {
    List<String> user =
        root
            ? List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups")
            : List.of();
    return Stream.of(user, List.of(program.toString()), List.of(arguments))
        .flatMap(List::stream)
        .toList();
  }
}
