package dev.delayq.cli.option;

import dev.delayq.cli.terminal.CliException;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A header as typed: {@code NAME=VALUE}, or curl's {@code NAME: VALUE} and {@code NAME;}. A value
 * may be a credential, so no message quotes one.
 *
 * @param isContentType whether it is curl's way to set the content type, which in AMQP is a
 *     property and not a header
 */
record HeaderText(String name, String value, boolean isContentType) {
  private static final Pattern CURL = Pattern.compile("(?s)([^:=]*)(?::(.*)|;\\h*)");

  /** Such as "app:tenant=acme", where the colon may be part of the name. */
  private static final Pattern NAME_WITH_COLON = Pattern.compile("(?s)[^:=\\h]*:[^=\\h;]*\\h*=.*");

  static HeaderText parse(String typed, Consumer<String> notes) {
    Matcher curl = CURL.matcher(typed);
    if (NAME_WITH_COLON.matcher(typed).matches()) {
      notes.accept(
          "A --header has a : before its =, and its name is read up to the =. To end the name at"
              + " the :, put a space after it.");
    } else if (curl.matches()) {
      String name = name(curl.group(1));
      String value = curl.group(2) == null ? "" : trim(curl.group(2));
      return new HeaderText(name, value, name.equalsIgnoreCase("Content-Type"));
    }
    String[] parts = typed.split("=", 2);
    if (parts.length < 2) {
      throw CliException.usage("A --header has no = or :; write NAME=VALUE or 'NAME: VALUE'");
    }
    // In "name = value" the spaces are layout. In "name= value" the space is the value's own.
    boolean spaced = parts[0].matches("(?s).*\\h");
    return new HeaderText(name(parts[0]), spaced ? trim(parts[1]) : parts[1], false);
  }

  private static String name(String typed) {
    String name = trim(typed);
    if (name.isEmpty()) {
      throw CliException.usage("A --header has no name; write NAME=VALUE or 'NAME: VALUE'");
    }
    return name;
  }

  private static String trim(String text) {
    return text.replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
  }
}
