package dev.delayq.compat;

import java.util.List;

/** A released version, and the commit that it was built from. */
record Release(String version, String commit) {
  private static final List<Release> ALL =
      List.of(
          // Add a line for each release.
          new Release("0.1.0", "ecd5cb80bf2d2f132a308b191c9e62fe031ac280"));

  /** The first with an outbox. */
  static final Release SECOND =
      new Release("0.2.0-SNAPSHOT", "e95133912e804c58f5fde3bda4255b75bcf843c7");

  static List<Release> all() {
    return ALL;
  }

  Build build() {
    return ReleaseCompiler.build(this);
  }

  @Override
  public String toString() {
    return version;
  }
}
