package dev.delayq.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PackTest {
  private static final BasicProperties STAMPED =
      new BasicProperties.Builder().headers(Map.of("delayq-stamp", "2 orders 1 1")).build();

  private static final BasicProperties MIXED =
      new BasicProperties.Builder().headers(Map.of("delayq-stamp", "3 orders 1 1")).build();

  private final Random random = new Random(16);

  /** The bytes are worked out from docs/stored-format.md. */
  @Test
  void hasTheDocumentedBytes() {
    String member = "0000" + "0000000000000002" + "0080" + "0161" + "6869";
    byte[] expected = HexFormat.of().parseHex(member + member + "b375d0d0");
    UserMessage hi = message(new BasicProperties.Builder().messageId("a"), "hi".getBytes(UTF_8));

    assertThat(pack(List.of(hi, hi)).body()).isEqualTo(expected);
  }

  @Test
  void membersComeOutAsTheyWentIn() {
    for (int run = 0; run < 200; run++) {
      List<UserMessage> sent = randomMembers(1 + random.nextInt(Pack.MAX_MEMBERS));

      List<InboundMessage> members = read(pack(sent).body());

      assertThat(members).hasSameSizeAs(sent);
      for (int i = 0; i < sent.size(); i++) {
        assertThat(members.get(i).body()).isEqualTo(sent.get(i).body());
        assertThat(UserProperties.of(members.get(i).properties()))
            .isEqualTo(sent.get(i).properties());
      }
    }
  }

  @Test
  void aDamagedPackHasNoMembers() {
    for (int run = 0; run < 5_000; run++) {
      byte[] whole = pack(randomMembers(1 + random.nextInt(5))).body();
      byte[] damaged = damage(whole);

      assertThat(read(damaged).isEmpty()).isEqualTo(!Arrays.equals(whole, damaged));
    }
  }

  /** As from a producer with a fault, whose checksum is right. */
  @Test
  void whateverIsReadFromAMalformedPackCanBePublishedAgain() {
    int refused = 0;
    for (int run = 0; run < 20_000; run++) {
      byte[] whole = pack(randomMembers(1 + random.nextInt(3))).body();
      ByteArrayOutputStream malformed = new ByteArrayOutputStream();
      malformed.writeBytes(damage(Arrays.copyOf(whole, whole.length - Checksum.BYTES)));

      List<UserMessage> members =
          read(Checksum.appendTo(malformed)).stream().map(UserMessage::of).toList();

      refused += members.isEmpty() ? 1 : 0;
      assertThat(read(pack(members).body())).hasSameSizeAs(members);
    }
    assertThat(refused).isBetween(2_000, 18_000);
  }

  @Test
  void onlyAPackOfAtMostAHundredIsRead() {
    byte[] body = pack(randomMembers(2)).body();

    assertThat(Pack.members(new InboundMessage("", new BasicProperties(), body, false))).isEmpty();
    assertThat(read(pack(randomMembers(Pack.MAX_MEMBERS + 1)).body())).isEmpty();
  }

  /** The bytes are worked out from docs/stored-format.md. */
  @Test
  void aMixedPackHasTheDocumentedBytes() {
    String member = "0000" + "0000000000000002" + "0080" + "0161" + "6869";
    byte[] expected = HexFormat.of().parseHex("00000000000000fa" + member + "014f4f78");
    UserMessage hi = message(new BasicProperties.Builder().messageId("a"), "hi".getBytes(UTF_8));

    assertThat(MixedPack.of("id", List.of(new MixedPack.Entry(250, Pack.encode(hi)))).body())
        .isEqualTo(expected);
  }

  @Test
  void entriesComeOutAsTheyWentInUnlessThePackIsDamaged() {
    for (int run = 0; run < 2_000; run++) {
      List<MixedPack.Entry> sent = randomEntries(1 + random.nextInt(run % 50 == 0 ? 100 : 4));
      byte[] whole = MixedPack.of("id", sent).body();
      byte[] damaged = damage(whole);

      assertThat(MixedPack.of("id", readMixed(whole)).body()).isEqualTo(whole);
      assertThat(readMixed(damaged).isEmpty()).isEqualTo(!Arrays.equals(whole, damaged));
    }
  }

  @Test
  void whateverIsReadFromAMalformedMixedPackHasADelayAndDamagesNoOtherPack() {
    int refused = 0;
    for (int run = 0; run < 20_000; run++) {
      byte[] whole = MixedPack.of("id", randomEntries(1 + random.nextInt(3))).body();
      ByteArrayOutputStream malformed = new ByteArrayOutputStream();
      malformed.writeBytes(damage(Arrays.copyOf(whole, whole.length - Checksum.BYTES)));

      List<MixedPack.Entry> entries = readMixed(Checksum.appendTo(malformed));

      refused += entries.isEmpty() ? 1 : 0;
      List<byte[]> members = entries.stream().map(MixedPack.Entry::member).toList();
      assertThat(read(Pack.of("next", members).body())).hasSameSizeAs(entries);
      assertThat(members)
          .allMatch(each -> Pack.encode(UserMessage.of(Pack.decode(each))).length > 0);
      assertThat(entries)
          .allMatch(each -> each.restMillis() >= 0 && each.restMillis() <= 315_360_000_000L);
    }
    assertThat(refused).isBetween(2_000, 18_000);
  }

  @Test
  void neitherKindOfPackPassesForTheOther() {
    byte[] mixed = MixedPack.of("id", randomEntries(2)).body();

    assertThat(MixedPack.entries(new InboundMessage("", STAMPED, mixed, false))).isEmpty();
    assertThat(Pack.members(new InboundMessage("", MIXED, pack(randomMembers(2)).body(), false)))
        .isEmpty();
    assertThat(readMixed(MixedPack.of("id", randomEntries(Pack.MAX_MEMBERS + 1)).body())).isEmpty();
  }

  private List<MixedPack.Entry> randomEntries(int count) {
    return randomMembers(count).stream()
        .map(member -> new MixedPack.Entry(random.nextLong(1L << 32), Pack.encode(member)))
        .toList();
  }

  private static List<MixedPack.Entry> readMixed(byte[] body) {
    return MixedPack.entries(new InboundMessage("", MIXED, body, false));
  }

  private static UserMessage pack(List<UserMessage> members) {
    return Pack.of("id", members.stream().map(Pack::encode).toList());
  }

  private byte[] damage(byte[] whole) {
    int length = random.nextInt(4) == 0 ? random.nextInt(whole.length + 20) : whole.length;
    byte[] damaged = Arrays.copyOf(whole, length);
    for (int left = random.nextInt(4); left > 0 && length > 0; left--) {
      damaged[random.nextInt(length)] = (byte) (random.nextBoolean() ? random.nextInt() : 0x7F);
    }
    return damaged;
  }

  private List<UserMessage> randomMembers(int count) {
    List<UserMessage> members = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      byte[] body = new byte[random.nextInt(20)];
      random.nextBytes(body);
      BasicProperties.Builder properties = new BasicProperties.Builder().messageId("é" + i);
      if (random.nextBoolean()) {
        Object nested = List.of(random.nextDouble(), Map.of("n", random.nextLong()));
        properties.contentType("a/b").headers(Map.of("text", "订单", "nested", nested));
      }
      members.add(message(properties, body));
    }
    return members;
  }

  private static UserMessage message(BasicProperties.Builder properties, byte[] body) {
    return new UserMessage(properties.build(), body, "");
  }

  private static List<InboundMessage> read(byte[] body) {
    return Pack.members(new InboundMessage("", STAMPED, body, false));
  }
}
