package dev.delayq.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Collection;

/** The SQL in which the databases differ. */
enum Dialect {
  POSTGRESQL,
  MYSQL,
  H2;

  static Dialect of(Connection connection) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> POSTGRESQL;
      case "MySQL", "MariaDB" -> MYSQL;
      case "H2" -> H2;
      default ->
          throw new SQLFeatureNotSupportedException(
              "the database is " + product + "; the outbox needs PostgreSQL, MySQL, MariaDB or H2");
    };
  }

  /** The database's clock in epoch milliseconds, whatever the session's time zone. */
  String now() {
    return switch (this) {
      case POSTGRESQL -> "CAST(FLOOR(EXTRACT(EPOCH FROM clock_timestamp()) * 1000) AS BIGINT)";
      case MYSQL -> "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)";
      // Its own stands still during a transaction, and it runs in this JVM.
      case H2 -> Long.toString(System.currentTimeMillis());
    };
  }

  /**
   * Names a table after {@code FROM}. MySQL would scan a small one, and lock all that it passes.
   */
  String using(String table, String index) {
    return this == MYSQL ? table + " FORCE INDEX (" + index + ")" : table;
  }

  /**
   * A condition that only the primary key can serve. With the statistics of an empty table,
   * PostgreSQL would otherwise read all of some other index that has the id, once for each id.
   */
  String hasId(String table, Collection<Long> ids) {
    String listed = "id IN " + Sql.list(ids);
    return this == POSTGRESQL
        ? "ctid = ANY (ARRAY(SELECT ctid FROM %s WHERE %s ORDER BY id))".formatted(table, listed)
        : listed;
  }

  String deleteByPrimaryKey(String table) {
    return this == MYSQL
        ? "DELETE " + table + " FROM " + using(table, "PRIMARY")
        : "DELETE FROM " + table;
  }
}
