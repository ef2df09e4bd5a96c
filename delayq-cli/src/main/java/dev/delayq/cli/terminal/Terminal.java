package dev.delayq.cli.terminal;

import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;

/**
 * The process's standard streams and environment variables, which tests replace.
 *
 * @param interactive whether both standard input and standard output are a terminal
 */
public record Terminal(
    InputStream in,
    PrintWriter out,
    PrintWriter err,
    Charset charset,
    boolean interactive,
    Map<String, String> environment) {

  @SuppressWarnings("SystemConsoleNull") // It is null without a terminal, except on Java 22 to 24.
  public static Terminal system() {
    Console console = System.console();
    Charset charset = console == null ? Charset.defaultCharset() : console.charset();
    return new Terminal(
        System.in,
        writer(FileDescriptor.out, charset),
        writer(FileDescriptor.err, charset),
        charset,
        console != null && isTerminal(console),
        System.getenv());
  }

  /** An empty variable counts as unset. */
  public Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }

  /** Bypasses System.out, which would hide that a pipe has closed. */
  private static PrintWriter writer(FileDescriptor descriptor, Charset charset) {
    return new PrintWriter(new OutputStreamWriter(new FileOutputStream(descriptor), charset), true);
  }

  private static boolean isTerminal(Console console) {
    try {
      return Boolean.TRUE.equals(Console.class.getMethod("isTerminal").invoke(console));
    } catch (ReflectiveOperationException beforeJava22) {
      return true;
    }
  }
}
