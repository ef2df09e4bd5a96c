package dev.delayq.cli.option;

import dev.delayq.cli.terminal.Terminal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Says where the broker is. */
public final class UriOption {
  @Option(
      names = "--uri",
      paramLabel = "URI",
      description =
          "amqp[s]://user:password@host:port/vhost (default: DELAYQ_URI, else amqp://localhost).")
  @Nullable String flag;

  public String uri(Terminal terminal) {
    return flag != null ? flag : terminal.variable("DELAYQ_URI").orElse("amqp://localhost");
  }
}
