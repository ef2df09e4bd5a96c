package dev.delayq.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * What is needed to choose a row of the table.
 *
 * @param failures how often it has failed, for any reason
 * @param refusals how many of those were refusals
 */
record Row(long id, Lane lane, int size, int failures, int refusals) {

  /**
   * The rest of a row.
   *
   * @param dueAt by the database's clock; null if the row does not tell
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Call(@Nullable String key, byte[] bytes, @Nullable Long dueAt) {}
}
