package dev.delayq.cli.terminal;

import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes passwords out of error messages, which may quote any argument. */
public final class PasswordMask {
  private static final Pattern LOGIN = Pattern.compile("(?s)(?:.*?://)?[^:]*(:.+@)[^@]*");

  /** Each as ":password@". Masking a bare "guest" wherever it occurs would give it away. */
  private final List<String> passwords;

  PasswordMask(String... arguments) {
    passwords =
        Stream.of(arguments)
            .map(LOGIN::matcher)
            .filter(Matcher::matches)
            .map(login -> login.group(1))
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
  }

  public static boolean mayHoldPassword(String argument) {
    return argument.contains("://") || LOGIN.matcher(argument).matches();
  }

  String apply(String message) {
    return passwords.stream().reduce(message, (text, password) -> text.replace(password, ":***@"));
  }
}
