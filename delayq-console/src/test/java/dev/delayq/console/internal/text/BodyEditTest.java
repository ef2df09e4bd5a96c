package dev.delayq.console.internal.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.delayq.Message;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BodyEditTest {
  static Stream<Message> messages() {
    return Stream.of(
        Message.of(""),
        Message.of("a\nb\n"),
        Message.of("a\r\nb\r\n"),
        Message.of("a\r\nb\n"),
        Message.of("a\rb"),
        Message.of("nul\0"),
        Message.of("é".getBytes(ISO_8859_1)),
        Message.of("é").withContentType("text/plain; charset=ISO-8859-1"),
        Message.of(new byte[] {(byte) 0xe9}).withContentType("text/plain; charset=US-ASCII"),
        Message.of("\uFEFFa".getBytes(UTF_16LE)).withContentType("text/plain; charset=UTF-16"),
        Message.of(new byte[300]));
  }

  @ParameterizedTest
  @MethodSource("messages")
  void aBodyThatNobodyTouchesKeepsItsBytes(Message message) {
    BodyEdit edit = BodyEdit.of(message);
    String fromBrowser =
        edit.show(message).replaceAll("\r\n|\r|\n", "\r\n").replace('\0', '\uFFFD');

    assertThat(edit.apply(message, fromBrowser).body()).isEqualTo(message.body());
  }

  @Test
  void aMistypedCharacterInBase64IsNotSkipped() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BodyEdit.BASE64.apply(Message.of(""), "AA!AA"))
        .withMessageContaining("not Base64");
  }
}
