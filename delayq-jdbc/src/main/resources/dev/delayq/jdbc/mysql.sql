-- The tables of delayq's outbox, for MySQL and MariaDB. See docs/outbox.md.

CREATE TABLE IF NOT EXISTS delayq_outbox_calls (
  id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  lane         BIGINT NOT NULL,
  queue_name   VARCHAR(128) NOT NULL,
  route        VARCHAR(400) NOT NULL,
  message_key  VARCHAR(255),
  key_hash     VARCHAR(64) CHARACTER SET ascii,
  is_cancel    BOOLEAN NOT NULL,
  call_bytes   LONGBLOB NOT NULL,
  call_size    INT NOT NULL,
  delay_millis BIGINT,
  written_at   BIGINT NOT NULL,
  retry_at     BIGINT NOT NULL DEFAULT 0,
  failures     INT NOT NULL DEFAULT 0,
  refusals     INT NOT NULL DEFAULT 0,
  failure      VARCHAR(1000),
  INDEX by_lane (retry_at, lane, id),
  INDEX by_key (key_hash, id)
) ENGINE = InnoDB DEFAULT CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS delayq_outbox_locks (
  key_hash VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- A call that has waited for a rollback holds the gap around its key. These rows keep that small.
INSERT IGNORE INTO delayq_outbox_locks (key_hash)
WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 63)
SELECT LOWER(LPAD(HEX(a.i * 64 + b.i), 3, '0')) FROM n a, n b ORDER BY 1;

CREATE TABLE IF NOT EXISTS delayq_outbox_relays (
  lane       BIGINT NOT NULL PRIMARY KEY,
  holder     VARCHAR(36) NOT NULL,
  expires_at BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARACTER SET utf8mb4;
