package dev.delayq.cli.option;

import dev.delayq.cli.terminal.Terminal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Says where the management API is. */
public final class ManagementOption {
  @Option(
      names = "--management-uri",
      paramLabel = "URI",
      description =
          "http[s]://[user:password@]host:port (default: DELAYQ_MANAGEMENT_URI, else the broker's"
              + " host and login on port 15672, or 15671 with TLS).")
  public @Nullable String flag;

  /** Null if neither the flag nor the variable is set. */
  public @Nullable String uri(Terminal terminal) {
    return Optional.ofNullable(flag)
        .or(() -> terminal.variable("DELAYQ_MANAGEMENT_URI"))
        .orElse(null);
  }
}
