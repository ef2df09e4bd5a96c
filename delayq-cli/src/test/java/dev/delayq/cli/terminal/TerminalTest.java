package dev.delayq.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.delayq.cli.Run;
import dev.delayq.cli.VirtualHost;
import dev.delayq.inspect.support.Text;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TerminalTest {
  @Test
  void escapesWhatATerminalWouldActOn() {
    String text = "\033[2J\r\n\233" + Character.toString(0x202e) + "é日\177";
    assertThat(Text.escape(text)).isEqualTo("\\u001b[2J\\r\\n\\u009b\\u202eé日\\u007f");
    String json = Json.write(Json.of(text));
    assertThat(json).matches("[ -~]*");
    assertThat(Run.parse(json).asText()).isEqualTo(text);
  }

  @Test
  void longWorkShowsProgressAndClearsIt() {
    StringWriter err = new StringWriter();
    PrintWriter writer = new PrintWriter(err);
    try (Progress progress =
        new Progress(
            new Terminal(InputStream.nullInputStream(), writer, writer, UTF_8, true, Map.of()),
            "Replaying")) {
      assertThat(progress.counting(message -> true).test(null)).isTrue();
      await()
          .atMost(VirtualHost.TIMEOUT)
          .until(() -> err.toString().contains("\rReplaying... 1 message read"));
      progress.done(0.425);
      await().atMost(VirtualHost.TIMEOUT).until(() -> err.toString().contains(" 42%, "));
    }
    assertThat(err.toString()).endsWith(" \r");
  }
}
