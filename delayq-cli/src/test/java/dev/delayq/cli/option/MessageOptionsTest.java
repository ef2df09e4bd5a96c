package dev.delayq.cli.option;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import dev.delayq.Message;
import dev.delayq.cli.terminal.CliException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class MessageOptionsTest {
  private final List<String> notes = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tenant=acme | tenant | acme
          tenant = acme | tenant | acme
          'pad= a ' | pad | ' a '
          url=http://a/?b=c; | url | http://a/?b=c;
          tenant: acme | tenant | acme
          tenant:acme | tenant | acme
          Cookie: a=b | Cookie | a=b
          Authorization:Basic YQ== | Authorization | Basic YQ==
          at: 09:00 | at | 09:00
          empty; | empty | ''
          empty= | empty | ''
          Content-Type=a/b | Content-Type | a/b
          """)
  void readsAHeaderAsPeopleAndCurlWriteIt(String typed, String name, String value) {
    assertThat(message("--body=x", "-H", typed).headers()).isEqualTo(Map.of(name, value));
    assertThat(notes).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"=hunter2, no name", "' : hunter2', no name", "hunter2, no = or :"})
  void refusesABadHeaderWithoutQuotingIt(String typed, String why) {
    assertThatThrownBy(() -> message("--body=x", "--header", typed))
        .isInstanceOf(CliException.class)
        .hasMessageContaining(why)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void saysHowItReadWhatCouldBeMeantInTwoWays() {
    assertThat(message("--body=x", "-H", "app:tenant=acme", "-H", "a=1", "-H", "a: 2").headers())
        .isEqualTo(Map.of("app:tenant", "acme", "a", "2"));
    assertThat(notes).hasSize(2);
    assertThat(notes.get(0)).contains("up to the =");
    assertThat(notes.get(1)).contains("last value");
  }

  @Test
  void curlsContentTypeSetsTheProperty() {
    Message message = message("--body=é", "-H", "content-type:text/csv;charset=latin1");
    assertThat(message.contentType()).contains("text/csv;charset=latin1");
    assertThat(message.headers()).isEmpty();
    assertThat(message.body()).containsExactly(0xE9);
    assertThatThrownBy(() -> message("--body=x", "--content-type=a/b", "-H", "Content-Type: c/d"))
        .hasMessageContaining("not both");
  }

  @Test
  void anEditKeepsWhatItDoesNotNameAndWritesTextInTheMessagesCharset() {
    Message original =
        Message.of("a").withContentType("text/csv;charset=latin1").withHeader("kept", 1);

    Message edited = edit("--body=é").apply(original);

    assertThat(edited.body()).containsExactly(0xE9);
    assertThat(edited.headers()).isEqualTo(Map.of("kept", 1));
    assertThat(edit("-H", "a=b").apply(original).text()).isEqualTo("a");
  }

  @Test
  void anEditDoesNotPassTextOffAsCompressed() {
    Message zipped =
        Message.from(
            new AMQP.BasicProperties.Builder().contentEncoding("gzip").build(), new byte[1]);

    assertThatThrownBy(() -> edit("--body=x").apply(zipped)).hasMessageContaining("--body-file");
  }

  private UnaryOperator<Message> edit(String... arguments) {
    return CommandLine.populateCommand(new ContentOptions(), arguments)
        .edit(InputStream.nullInputStream(), notes::add);
  }

  private Message message(String... arguments) {
    return CommandLine.populateCommand(new MessageOptions(), arguments)
        .message(InputStream.nullInputStream(), notes::add);
  }
}
