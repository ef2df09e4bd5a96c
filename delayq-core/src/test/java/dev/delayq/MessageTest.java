package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.LongString;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageTest {
  private static final byte[] EMPTY = new byte[0];

  private static Message withDelayHeader(Object value) {
    return Message.from(
        new BasicProperties.Builder().headers(Map.of("x-delay", value)).build(), EMPTY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"10s", "1.5", "30 min", " 100", "soon", ""})
  void aBadExpirationSaysWhatToWrite(String given) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Message.of("").withExpiration(given))
        .withMessageContaining("whole milliseconds")
        .withMessageEndingWith("write \"10000\"");
  }

  @Test
  void theDelayHeaderIsReadInEveryFormAndRemoved() {
    List<Object> forms =
        List.of(
            (byte) 100,
            (short) 100,
            100,
            100L,
            100.0,
            99.5f,
            new BigDecimal("100"),
            "100",
            " 100 ",
            com.rabbitmq.client.impl.LongStringHelper.asLongString("100"));
    assertThat(forms)
        .map(MessageTest::withDelayHeader)
        .allSatisfy(
            message -> {
              assertThat(message.delayHeader()).contains(ofMillis(100));
              assertThat(message.headers()).isEmpty();
            });
    assertThat(List.of(0, -5_000, Long.MIN_VALUE, "-1"))
        .allSatisfy(
            value -> assertThat(withDelayHeader(value).delayHeader()).contains(Duration.ZERO));
    assertThat(withDelayHeader(1e10).delayHeader()).contains(ofSeconds(10_000_000));
    assertThat(Message.of("").withHeader("x-delay", 7).delayHeader()).contains(ofMillis(7));
  }

  @Test
  void aDelayHeaderThatIsNoDelayIsRefused() {
    for (Object value :
        List.of("5s", true, List.of(1), Long.MAX_VALUE, Double.NaN, "1e999999999")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> withDelayHeader(value))
          .withMessageContaining("x-delay");
    }
  }

  @Test
  void aMessageCannotBeChangedFromOutside() {
    byte[] bytes = {1};
    List<Object> list = new ArrayList<>(List.of(bytes));
    Message message = Message.of(bytes).withHeader("list", list);
    bytes[0] = 2;
    list.add("more");
    message.body()[0] = 3;
    ((byte[]) ((List<?>) message.headers().get("list")).get(0))[0] = 4;

    assertThat(message.body()).containsExactly(1);
    assertThat((List<?>) message.headers().get("list")).singleElement().isEqualTo(new byte[] {1});
  }

  @Test
  void whatCannotBeSentIsRefusedByName() {
    Message message = Message.of("");
    List<Object> loop = new ArrayList<>();
    loop.add(loop);
    Map<String, Runnable> refusals =
        Map.of(
            "nested too deeply", () -> message.withHeader("h", loop),
            "finite", () -> message.withHeader("h", Double.NaN),
            "32 bits", () -> message.withHeader("h", new BigDecimal("12345678901.5")),
            "keys are not all strings", () -> message.withHeader("h", Map.of(1, 2)),
            "belongs to delayq", () -> message.withHeader("delayq-stamp", 1),
            "256 bytes", () -> message.withId("é".repeat(128)),
            "\"a\\u000ab\" has a control character", () -> message.withKey("a\nb"),
            "surrogate", () -> message.withKey("\ud800"),
            "16777216", () -> Message.of(new byte[16 * 1024 * 1024 + 1]),
            "is null", () -> message.withRoutingKey(null));
    refusals.forEach(
        (text, attempt) ->
            assertThatIllegalArgumentException()
                .isThrownBy(attempt::run)
                .withMessageContaining(text));
  }

  @ParameterizedTest
  @CsvSource({
    "text/plain; charset=ISO-8859-1, , ISO-8859-1",
    "application/json;CHARSET=\"utf-16\";v=1, , UTF-16",
    "text/plain, windows-1252, windows-1252",
    "text/plain; charset=UTF-16LE, UTF-8, UTF-16LE",
    "text/plain; charset=utf8mb4, , UTF-8",
    "text/plain; x-charset=UTF-16, 'gzip, br', UTF-8",
    ", , UTF-8"
  })
  void textIsReadAsDeclared(String type, String encoding, Charset written) {
    BasicProperties properties =
        new BasicProperties.Builder().contentType(type).contentEncoding(encoding).build();
    assertThat(Message.from(properties, "café".getBytes(written)).text()).isEqualTo("café");
  }

  @Test
  void textIsWrittenAsDeclaredAndBytesAreLeftAlone() {
    String latin = "text/plain; charset=ISO-8859-1";
    Message message = Message.of("é").withId("a").withContentType(latin);
    assertThat(message.body()).containsExactly(0xE9);
    assertThat(message.withContentType("text/html").body()).containsExactly(0xC3, 0xA9);
    assertThat(Message.of(new byte[] {-1}).withContentType("a/b; charset=UTF-16").body())
        .containsExactly(-1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Message.of("€").withContentType(latin))
        .withMessageContaining("ISO-8859-1");
  }

  @Test
  void nullsAreTakenAsBasicPublishTakesThem() {
    Message message = Message.from(null, null);
    assertThat(message.body()).isEmpty();
    assertThat(message.properties()).isEqualTo(new BasicProperties());
  }

  @Test
  void aKeyCanBeTakenOff() {
    assertThat(Message.of("").withKey("k").withoutKey().key()).isEmpty();
  }

  @Test
  void bytesThatAreNotTextStayAsTheyAre() {
    LongString binary =
        com.rabbitmq.client.impl.LongStringHelper.asLongString(new byte[] {(byte) 0xFF});
    assertThat(Message.of("").withHeader("h", binary).headers()).containsEntry("h", binary);
  }
}
