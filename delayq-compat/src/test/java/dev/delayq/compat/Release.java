package dev.delayq.compat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A released version, and the commit that it was built from. */
record Release(String version, String commit) {
  static final Release FIRST = new Release("0.1.0", "ecd5cb80bf2d2f132a308b191c9e62fe031ac280");

  /** The first with packs, recurring jobs and an outbox. */
  static final Release SECOND =
      new Release("0.2.0-SNAPSHOT", "e95133912e804c58f5fde3bda4255b75bcf843c7");

  /** What each of these stored must work with this build. */
  static List<Release> all() {
    return List.of(FIRST, SECOND);
  }

  /** Programs are checked against this one. Each earlier break was checked when it was made. */
  static List<Release> latest() {
    return List.of(SECOND);
  }

  Build build() {
    return ReleaseCompiler.build(this);
  }

  @Override
  public String toString() {
    return commit.substring(0, 7);
  }

  /** Returns the changelog down to the end of this release's section. */
  String upgradeSteps() throws IOException {
    String changelog = Files.readString(Path.of("../CHANGELOG.md"));
    return changelog.substring(
        0, changelog.indexOf("\n## ", changelog.indexOf("## Upgrading from " + this)));
  }
}
