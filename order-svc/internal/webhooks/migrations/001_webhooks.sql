-- +goose Up
CREATE TABLE IF NOT EXISTS webhooks (
  name              VARBINARY(64)   NOT NULL PRIMARY KEY,
  url               VARBINARY(2048) NOT NULL,
  types             BLOB            NOT NULL,
  secret            VARBINARY(64)   NOT NULL,
  -- After a rotation, deliveries are signed with the old secret too until this time.
  old_secret        VARBINARY(64)   NOT NULL DEFAULT '',
  old_secret_until  DATETIME(3)     NULL,
  created_at        DATETIME(3)     NOT NULL,
  -- Only the process that holds the lease delivers, and only it writes the columns that follow.
  lease             VARBINARY(32)   NOT NULL DEFAULT '',
  lease_until       DATETIME(3)     NULL,
  progress          MEDIUMBLOB      NOT NULL,
  last_error        VARBINARY(1024) NOT NULL DEFAULT '',
  last_delivered_at DATETIME(3)     NULL,
  missed_before     DATETIME(3)     NULL
) ENGINE = InnoDB;
