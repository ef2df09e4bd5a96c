package dev.delayq.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.delayq.cli.command.DelayqCommand;
import dev.delayq.cli.terminal.Json;
import dev.delayq.cli.terminal.Terminal;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** One run of the command in this JVM. */
public record Run(int exit, String out, String err) {

  /** Runs without a terminal. */
  public static Run of(Map<String, String> environment, String... args) {
    return of(environment, InputStream.nullInputStream(), false, args);
  }

  public static Run of(
      Map<String, String> environment, InputStream in, boolean interactive, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        DelayqCommand.run(
            new Terminal(
                in, new PrintWriter(out), new PrintWriter(err), UTF_8, interactive, environment),
            args);
    return new Run(exit, out.toString(), err.toString());
  }

  public static String[] words(String line) {
    return line.split(" ", -1);
  }

  public static JsonNode parse(String json) {
    try {
      return Json.read(json);
    } catch (JsonProcessingException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }

  public Run exits(int expected) {
    assertThat(exit).as("the exit code of %s", this).isEqualTo(expected);
    return this;
  }

  public Run ok() {
    return exits(0);
  }

  public JsonNode json() {
    return parse(out);
  }

  public List<String> codes() {
    assertThat(json().has("findings")).as("%s has findings", this).isTrue();
    return json().required("findings").findValuesAsText("code");
  }

  /** Returns the doctor's first finding with this code. */
  public JsonNode finding(String code) {
    assertThat(codes()).as("the findings of %s", this).contains(code);
    return json().path("findings").get(codes().indexOf(code));
  }
}
