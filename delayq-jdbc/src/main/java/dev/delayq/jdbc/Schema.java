package dev.delayq.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tables of one outbox, whose names all start with its own. */
record Schema(String name) {
  static final Schema DEFAULT = new Schema("delayq_outbox");

  /** A table's statements reach up to the next table's. */
  private static final Pattern CREATE =
      Pattern.compile("CREATE TABLE IF NOT EXISTS (\\S+).+?(?=;\\s*(CREATE|$))", Pattern.DOTALL);

  String calls() {
    return name + "_calls";
  }

  String locks() {
    return name + "_locks";
  }

  String relays() {
    return name + "_relays";
  }

  /** Runs no DDL for a table that exists, and so needs neither its lock nor its ownership. */
  void create(Pool pool) throws SQLException {
    Matcher table = CREATE.matcher(script(pool.read(Sql::dialect)));
    while (table.find()) {
      if (exists(pool, table.group(1))) {
        continue;
      }
      try {
        for (String statement : table.group().split(";", -1)) {
          pool.write(sql -> sql.execute(statement));
        }
      } catch (SQLException failure) {
        // Another instance may have been quicker.
        if (!exists(pool, table.group(1))) {
          throw failure;
        }
      }
    }
  }

  private static boolean exists(Pool pool, String table) throws SQLException {
    try {
      pool.read(sql -> sql.query(row -> true, "SELECT 1 FROM " + table + " WHERE 1 = 0"));
      return true;
    } catch (SQLException failure) {
      if (Sql.isMissing(failure)) {
        return false;
      }
      throw failure;
    }
  }

  private String script(Dialect dialect) {
    String file = dialect.name().toLowerCase(Locale.ROOT) + ".sql";
    try (InputStream script = requireNonNull(Schema.class.getResourceAsStream(file))) {
      return new String(script.readAllBytes(), UTF_8).replace(DEFAULT.name, name);
    } catch (IOException failure) {
      throw new UncheckedIOException("Cannot read " + file, failure);
    }
  }
}
