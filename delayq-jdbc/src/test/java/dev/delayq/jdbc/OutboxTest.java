package dev.delayq.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** What needs no database. */
class OutboxTest {
  @Test
  void onlyAPlainNameReachesTheSql() {
    Outbox outbox = Outbox.of(new PGSimpleDataSource(), Map.of());
    for (String table : List.of("", "a b", "a;b", "1a", "a.b.c", "a\n", "\"a\"", "a".repeat(49))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> outbox.withTable(table))
          .withMessageContaining("1 to 48 ASCII letters");
    }
  }

  @Test
  void aDriverThatQuotesItsUrlGivesNoPasswordAway() {
    PGSimpleDataSource source =
        new PGSimpleDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            return DriverManager.getConnection("jdbc:none://db?password=hunter2");
          }
        };
    try (OutboxRelay relay = Outbox.of(source, Map.of()).startRelay()) {
      Tables.eventually(() -> assertThat(relay.health().problems()).hasSize(1));
      assertThat(relay.health().problems().get(0).description())
          .contains("08001")
          .doesNotContain("hunter2");
    }
  }

  @Test
  void whatIsInFlightStaysWithinItsBoundsAndHasEachRowOnce() {
    Random random = new Random(1);
    RowsInFlight inFlight = new RowsInFlight();
    Lane lane = Lane.of("q", "");
    Map<Long, Row> taken = new HashMap<>();
    for (int round = 0; round < 200; round++) {
      int largest = random.nextBoolean() ? 100 : 16 << 20;
      int first = random.nextInt(1_000);
      List<Row> table =
          IntStream.range(first, first + 3_000)
              .mapToObj(id -> new Row(id, lane, random.nextInt(largest), random.nextInt(4), 0))
              .toList();
      for (Row row : inFlight.choose(lane, table)) {
        inFlight.add(row);
        assertThat(taken.put(row.id(), row)).isNull();
      }
      assertThat(taken).isNotEmpty().hasSizeLessThanOrEqualTo(RowsInFlight.MAX_ROWS);
      assertThat(taken.values().stream().filter(row -> row.failures() > 0))
          .hasSizeLessThanOrEqualTo(RowsInFlight.MAX_RETRIES);
      assertThat(taken.values().stream().mapToLong(Row::size).sum())
          .isLessThan(RowsInFlight.MAX_BYTES + (16 << 20));

      for (Row row : List.copyOf(taken.values())) {
        if (random.nextBoolean()) {
          inFlight.remove(taken.remove(row.id()));
        }
      }
      assertThat(inFlight.size()).isEqualTo(taken.size());
    }
  }

  @Test
  void theModuleUsesOnlyThePublicApiOfCore() {
    ArchRuleDefinition.noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.delayq.internal..")
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.delayq.jdbc"));
  }
}
