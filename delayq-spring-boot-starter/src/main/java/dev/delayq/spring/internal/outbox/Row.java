package dev.delayq.spring.internal.outbox;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** A checked call, and the statements that put it in the outbox. */
record Row(String queue, Optional<String> key, boolean isCancel, int bytes, Work insert) {
  interface Work {
    void on(Connection connection) throws SQLException;
  }
}
