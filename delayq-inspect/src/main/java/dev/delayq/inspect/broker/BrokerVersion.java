package dev.delayq.inspect.broker;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the version that a node reports. */
public final class BrokerVersion {
  private static final Pattern NUMBERS = Pattern.compile("([0-9]{1,9})\\.([0-9]{1,9})");

  private BrokerVersion() {}

  /** True from 4.4 on, its pre-releases included. */
  public static boolean hasNativeDelay(String version) {
    Matcher numbers = NUMBERS.matcher(version);
    if (!numbers.lookingAt()) {
      return false;
    }
    int major = Integer.parseInt(numbers.group(1));
    return major > 4 || (major == 4 && Integer.parseInt(numbers.group(2)) >= 4);
  }
}
