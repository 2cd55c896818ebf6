-- +goose Up
-- An outbox: each change of a sale waits here until the event log, which is in the order database, has it.
CREATE TABLE IF NOT EXISTS sale_changes (
  seq       BIGINT     NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `change`  MEDIUMBLOB NOT NULL COMMENT 'JSON'
) ENGINE = InnoDB;
