-- +goose Up
-- A row holds the events of one transaction that have the same type, sale and cause.
CREATE TABLE IF NOT EXISTS events (
  id       BIGINT         NOT NULL AUTO_INCREMENT,
  -- The row's place in the log. It is NULL until the row has committed and a reader has asked for it.
  position BIGINT         NULL,
  origin   VARBINARY(255) NOT NULL,
  type     VARBINARY(32)  NOT NULL,
  sale_id  VARBINARY(64)  NOT NULL,
  actor    VARBINARY(128) NOT NULL,
  reason   VARBINARY(500) NOT NULL,
  at       DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  members  MEDIUMBLOB     NOT NULL,
  PRIMARY KEY (id),
  KEY by_position (position),
  KEY by_origin (origin),
  KEY by_type (type, position),
  KEY by_sale (sale_id, type, position)
) ENGINE = InnoDB;

-- One row: the last position given out, and the last one that the retention has removed.
CREATE TABLE IF NOT EXISTS event_log (
  id            TINYINT NOT NULL PRIMARY KEY,
  last_position BIGINT  NOT NULL,
  purged_to     BIGINT  NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO event_log VALUES (1, 0, 0);
