package dev.delayq.internal.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.rabbitmq.client.AMQP.BasicProperties;
import dev.delayq.Message;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StoredCallTest {
  private static final StoredCall SMALL =
      new StoredCall(
          "k",
          258,
          UserMessage.of(Message.of(new byte[] {7}).withId("i").withRoutingKey("r")),
          null);

  @Test
  void everyPartOfAMessageComesBack() {
    Map<String, Object> headers =
        Map.of(
            "text",
            "grüße",
            "long",
            1L << 40,
            "decimal",
            new BigDecimal("1.25"),
            "list",
            List.of(1, Map.of("in", true)));
    BasicProperties properties =
        new BasicProperties(
            "a/b",
            "gzip",
            headers,
            2,
            9,
            "c",
            "r",
            null,
            "id",
            Date.from(Instant.ofEpochSecond(5)),
            "t",
            "u",
            "app",
            null);
    Message message = Message.from(properties, new byte[] {0, -1}).withRoutingKey("a\0b🙂");

    StoredCall read =
        StoredCall.parse(
            new StoredCall("kéy ", 42, UserMessage.of(message), "cron UTC * * * * * *").toBytes());

    assertThat(read.key()).isEqualTo("kéy ");
    assertThat(read.dueAt()).isEqualTo(42);
    assertThat(read.rule()).isEqualTo("cron UTC * * * * * *");
    assertThat(read.content().properties()).isEqualTo(properties);
    assertThat(read.content().body()).containsExactly(0, -1);
    assertThat(read.content().routingKey()).isEqualTo("a\0b🙂");
  }

  /** Outboxes keep these bytes across upgrades. */
  @Test
  void theBytesAreThoseOfTheStoredFormat() {
    assertThat(HexFormat.of().formatHex(StoredCall.cancel("k").toBytes()))
        .isEqualTo("0100016b007c8906f6");
    assertThat(HexFormat.of().formatHex(SMALL.toBytes()))
        .isEqualTo("0100016b010000000000000102000172000000000000000000010080016907fdfba741");
  }

  @Test
  void damagedBytesAreRefused() {
    Random random = new Random(1);
    byte[] whole = SMALL.toBytes();
    for (int i = 0; i < whole.length; i++) {
      byte[] cut = Arrays.copyOf(whole, i);
      byte[] changed = whole.clone();
      changed[i] ^= (byte) (1 + random.nextInt(255));
      assertThatIllegalArgumentException().isThrownBy(() -> StoredCall.parse(cut));
      assertThatIllegalArgumentException().isThrownBy(() -> StoredCall.parse(changed));
    }
  }
}
