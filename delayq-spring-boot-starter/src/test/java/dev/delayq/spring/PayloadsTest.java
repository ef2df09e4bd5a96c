package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonManagedReference;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.delayq.Message;
import dev.delayq.spring.test.AutoConfigureInMemoryBroker;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ClassUtils;

/** A payload arrives as it was sent, or is refused at the call, or is parked with the reason. */
@SpringBootTest(
    classes = {PayloadsTest.Listeners.class, Apps.Auto.class},
    properties = {Apps.NO_FILES, Apps.NO_JPA})
@AutoConfigureInMemoryBroker
class PayloadsTest {
  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Circle.class, name = "circle"),
    @JsonSubTypes.Type(value = Square.class, name = "square")
  })
  interface Shape {}

  record Circle(int size) implements Shape {}

  record Square(int size) implements Shape {}

  record Unlisted(int size) implements Shape {}

  record Box<T>(String label, T content, List<T> more) {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(value = Ok.class, name = "ok"))
  interface Result<E, T> {}

  record Ok<T>(T value) implements Result<String, T> {}

  record Invoice(long cents, String email) {
    /** Differs each time that it is written. */
    public long getAge() {
      return System.nanoTime();
    }
  }

  @JsonIgnoreProperties("dropped")
  record Migrated(@JsonAlias("amount") long cents, String added) {}

  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  record Sparse(long cents, boolean paid) {}

  record Times(
      OffsetDateTime offset, ZonedDateTime zoned, Instant instant, Date date, Duration duration) {}

  record Loose(Object value) {}

  static class Account {
    public long cents;
    public byte[] photo = {1};
    public Optional<BigDecimal> limit = Optional.empty();
    @JsonManagedReference public Set<Card> cards = Set.of();
    @JsonIgnore public Object session = new Object();
    transient Object cache = new Object();
  }

  static class Card {
    public int number;
    @JsonBackReference public Account account;
  }

  static class Tree<T extends Comparable<T>> {
    public T value;
    @JsonManagedReference public List<Tree<T>> children = new ArrayList<>();
    @JsonBackReference public Tree<T> parent;
  }

  static class Savings extends Account {
    public int rate = 3;
  }

  record Holder(Account account) {}

  static class Secretive {
    public int shown;
    int hidden;
  }

  static final class EqualById {
    public long id = 1;
    long cents;

    @Override
    public boolean equals(Object other) {
      return other instanceof EqualById that && id == that.id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }
  }

  static class Listeners extends InMemoryApp {
    @DelayListener("list")
    void list(List<Shape> payload) {
      seen.add(payload);
    }

    @DelayListener("map")
    void map(Map<DayOfWeek, Set<Shape>> payload) {
      seen.add(payload);
    }

    @DelayListener("box")
    void box(Box<Shape> payload) {
      seen.add(payload);
    }

    @DelayListener("boxes")
    void boxes(List<Box<Long>> payload) {
      seen.add(payload);
    }

    @DelayListener("result")
    void result(Result<String, Long> payload) {
      seen.add(payload);
    }

    @DelayListener("shape")
    void shape(Shape payload) {
      seen.add(payload);
    }

    @DelayListener("invoice")
    void invoice(Invoice payload) {
      seen.add(payload);
    }

    @DelayListener("invoices")
    void invoices(List<Invoice> payload) {
      seen.add(payload);
    }

    @DelayListener("migrated")
    void migrated(Migrated payload) {
      seen.add(payload);
    }

    @DelayListener("sparse")
    void sparse(Sparse payload) {
      seen.add(payload);
    }

    @DelayListener("times")
    void times(Times payload) {
      seen.add(payload);
    }

    @DelayListener("days")
    void days(Set<DayOfWeek> payload) {
      seen.add(payload);
    }

    @DelayListener("zone")
    void zone(ZoneId payload) {
      seen.add(payload);
    }

    @DelayListener("account")
    void account(Account payload) {
      seen.add(payload);
    }

    @DelayListener("tree")
    void tree(Tree<Long> payload) {
      payload.children.forEach(child -> seen.add(child.value));
    }

    @DelayListener("text")
    void text(String payload) {
      seen.add(payload);
    }
  }

  private static final Shape CIRCLE = new Circle(1);
  private static final Shape SQUARE = new Square(1);

  @RegisterExtension final Apps apps = new Apps();
  @Autowired Listeners app;

  @SuppressWarnings("JavaUtilDate")
  static Stream<Arguments> arriving() {
    ZonedDateTime berlin =
        ZonedDateTime.parse("2030-07-01T09:00:00.000000001+02:00[Europe/Berlin]");
    return Stream.of(
        arguments("shape", CIRCLE),
        arguments("list", List.of()),
        arguments("list", List.of(CIRCLE)),
        arguments("list", Stream.of(CIRCLE, null, SQUARE).toList()),
        arguments(
            "map", Map.of(DayOfWeek.MONDAY, Set.of(CIRCLE, SQUARE), DayOfWeek.FRIDAY, Set.of())),
        arguments("box", new Box<>("a", CIRCLE, List.of(SQUARE))),
        arguments("box", new Box<>("a", null, List.of(SQUARE))),
        arguments("boxes", List.of(new Box<>("a", 1L, List.of()), new Box<>("b", null, null))),
        arguments("result", new Ok<>(5L)),
        arguments("invoice", new Invoice(Long.MAX_VALUE, null)),
        arguments("sparse", new Sparse(0, true)),
        arguments(
            "times",
            new Times(
                berlin.toOffsetDateTime(),
                berlin,
                berlin.toInstant(),
                new Date(1),
                Duration.ofNanos(1))),
        arguments("days", EnumSet.of(DayOfWeek.MONDAY)),
        arguments("zone", berlin.getZone()),
        arguments("text", "\"quoted\" \uFFFD"));
  }

  @ParameterizedTest
  @MethodSource("arriving")
  void aPayloadArrivesAsItWasSent(String queue, Object payload) {
    assertThat(app.schedule(queue, payload).seenWhenDue()).containsExactly(payload);
  }

  @Test
  void aClassNeedsNoEqualsAndMayLeaveFieldsBehind() {
    Account account = new Account();
    account.limit = Optional.of(new BigDecimal("0.10"));
    account.cards = Stream.generate(Card::new).limit(3).collect(Collectors.toSet());
    int number = 0;
    for (Card card : account.cards) {
      card.account = account;
      card.number = number++;
    }

    Account arrived = (Account) app.schedule("account", account).seenWhenDue().get(0);

    assertThat(arrived.limit).isEqualTo(account.limit);
    assertThat(arrived.cards).map(card -> card.number).containsExactlyInAnyOrder(0, 1, 2);
    assertThat(arrived.cards).allSatisfy(card -> assertThat(card.account).isSameAs(arrived));
  }

  @Test
  void aGenericClassMayReferBackToItself() {
    Tree<Long> root = new Tree<>();
    List<Long> values = LongStream.range(0, 200).boxed().toList();
    for (Long value : values) {
      Tree<Long> child = new Tree<>();
      child.value = value;
      child.parent = root;
      root.children.add(child);
    }

    assertThat(app.schedule("tree", root).seenWhenDue()).isEqualTo(values);
  }

  @Test
  void aValueThatIsAStringInJsonArrivesWithoutQuotes() {
    UUID id = UUID.randomUUID();

    assertThat(app.schedule("text", id).seenWhenDue()).containsExactly(id.toString());
  }

  static Stream<Arguments> refused() {
    Secretive secretive = new Secretive();
    secretive.hidden = 1;
    EqualById entity = new EqualById();
    entity.cents = 500;
    List<Object> endless = new ArrayList<>();
    endless.add(endless);
    return Stream.of(
        arguments(
            new Loose(5L), "value is a java.lang.Long, and would be read as a java.lang.Integer"),
        arguments(entity, "the field cents"),
        arguments(Set.of(entity), "the field 0.cents"),
        arguments(new Loose(CIRCLE), "value is a " + Circle.class.getName()),
        arguments(Map.of("id", "a", "at", Instant.EPOCH), "the field at is a java.time.Instant"),
        arguments(List.of(CIRCLE, "a"), "the field 0 is a " + Circle.class.getName()),
        arguments(new Loose(Map.of(1, "a")), "value.1 would be lost"),
        arguments(new Holder(new Savings()), "the field account.rate"),
        arguments(new Unlisted(1), "type id"),
        arguments(new Ok<>(SQUARE), "missing type id"),
        arguments(secretive, "the field hidden would have another value"),
        arguments(List.of(new Loose(endless)), "cannot be written"),
        arguments("half \uD83D", "it would have another value"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("refused")
  void aPayloadThatWouldChangeIsRefused(Object payload, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> app.schedule("text", payload))
        .withMessageContaining(reason);
    assertThat(app.broker().pending()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          invoice  | {"amount":5,"email":"a"}      | cents: it is missing or null; the field amount
          invoice  | {"cents":5,"mail":"a"}        | the field mail
          invoice  | {"email":"a"}                 | the field cents: it is missing or null
          invoice  | {"cents":null}                | the field cents: it is missing or null
          invoice  | {"cents":12.5}                | the field cents
          invoice  | {"cents":1}{"cents":2}        | Trailing token
          invoices | [{"cents":1},{"email":"a"}]   | the field 1.cents
          account  | {"amount":5}                  | the field amount
          sparse   | {"amount":5}                  | the field amount
          shape    | {"@type":"oval","size":1}     | oval
          days     | ["SOMEDAY"]                   | SOMEDAY
          """)
  void aBodyThatDoesNotFitIsParkedWithItsField(String queue, String body, String reason) {
    assertThat(app.schedule(queue, json(body)).seenWhenDue()).isEmpty();
    assertThat(app.reasonsForParking()).singleElement().asString().contains(reason);
  }

  @Test
  void bytesThatAreNoTextAreParked() {
    assertThat(app.schedule("text", (Object) new byte[] {-1}).seenWhenDue()).isEmpty();
    assertThat(app.reasonsForParking()).singleElement().asString().contains("not text");
  }

  @Test
  void aClassCanChangeWhileMessagesWait() {
    app.schedule("migrated", json("{\"amount\":5,\"dropped\":1,\"neverSet\":null}"));

    assertThat(app.seenWhenDue()).containsExactly(new Migrated(5, null));
  }

  @Test
  void whatTheApplicationsMapperWroteUncheckedIsRead() throws Exception {
    Object mapper = app.context.getBean(isBoot4() ? "jacksonJsonMapper" : "jacksonObjectMapper");
    ZonedDateTime berlin = ZonedDateTime.parse("2030-07-01T09:00+02:00[Europe/Berlin]");
    Map<String, Object> payloads =
        Map.of(
            "invoice", new Invoice(5, null),
            "shape", CIRCLE,
            "sparse", new Sparse(0, false),
            "times",
                new Times(null, berlin.withFixedOffsetZone(), Instant.EPOCH, null, Duration.ZERO));

    for (Map.Entry<String, Object> each : payloads.entrySet()) {
      Object body =
          mapper
              .getClass()
              .getMethod("writeValueAsString", Object.class)
              .invoke(mapper, each.getValue());
      assertThat(app.schedule(each.getKey(), json((String) body)).seenWhenDue())
          .containsExactly(each.getValue());
    }
  }

  @Test
  void withNoMapperBeanALibrarysJacksonDoesNotReplaceThatOfBoot() {
    String autoConfiguration =
        isBoot4()
            ? "org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration"
            : "org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration";
    InMemoryApp bare =
        InMemoryApp.of(apps.start(Listeners.class, Apps.NO_JPA + "," + autoConfiguration));

    assertThat(ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", null)).isTrue();
    // Left to themselves, Jackson 3 writes a time as text and Jackson 2 as a number.
    assertThat(bare.schedule("text", Duration.ofSeconds(5)).seenWhenDue())
        .containsExactly(isBoot4() ? "PT5S" : "5.000000000");
  }

  static class SpringsConverter extends Listeners {
    @Bean
    static MessageConverter converter() {
      String name = isBoot4() ? ".JacksonJsonMessageConverter" : ".Jackson2JsonMessageConverter";
      return (MessageConverter)
          BeanUtils.instantiateClass(
              ClassUtils.resolveClassName(MessageConverter.class.getPackageName() + name, null));
    }
  }

  @Test
  void theSameHoldsWithSpringsJsonConverter() {
    InMemoryApp converting = InMemoryApp.of(apps.start(SpringsConverter.class));
    List<Invoice> invoices = List.of(new Invoice(5, "a"));
    String renamed = "{\"amount\":5}";

    converting.schedule("invoices", invoices).schedule("text", "a");
    converting.schedule("invoice", json(renamed), Message.of(renamed.getBytes(UTF_8)));

    assertThat(converting.seenWhenDue()).containsExactly(invoices, "a");
    assertThat(converting.reasonsForParking())
        .hasSize(2)
        .allMatch(reason -> reason.contains("the field amount"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> converting.schedule("list", List.of(CIRCLE)))
        .withMessageContaining("missing type id");
  }

  private static boolean isBoot4() {
    return ClassUtils.isPresent("tools.jackson.databind.json.JsonMapper", null);
  }

  private static Message json(String body) {
    return Message.of(body).withContentType("application/json");
  }
}
