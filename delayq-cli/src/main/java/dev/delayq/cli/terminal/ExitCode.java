package dev.delayq.cli.terminal;

import java.util.LinkedHashMap;
import java.util.Map;

/** The exit codes. Scripts depend on the numbers and, in JSON, on the names. */
public enum ExitCode {
  OK(0, "Done; for doctor, nothing found"),
  FAILED(1, "Failed for another reason"),
  USAGE(2, "Bad arguments"),
  NOT_FOUND(3, "No such delay queue, a part of it is missing, or its layout needs a flag"),
  UNREACHABLE(4, "The broker did not answer"),
  ACCESS_REFUSED(5, "The broker refused the login or a permission"),
  NOT_CONFIRMED(6, "Not confirmed, so nothing was changed"),
  OUTCOME_UNKNOWN(7, "Sent, but the broker did not confirm it; it may have taken effect"),
  DOCTOR_WARNINGS(10, "doctor found warnings only"),
  DOCTOR_ERRORS(11, "doctor found errors");

  private final int code;
  private final String description;

  ExitCode(int code, String description) {
    this.code = code;
    this.description = description;
  }

  public int code() {
    return code;
  }

  public static Map<String, String> descriptions() {
    Map<String, String> descriptions = new LinkedHashMap<>();
    for (ExitCode exit : values()) {
      descriptions.put(Integer.toString(exit.code), exit.description);
    }
    return descriptions;
  }
}
