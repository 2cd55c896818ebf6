-- +goose Up
-- An erasure that is under way. Its row is the last thing to name the buyer, and goes when all else is done.
CREATE TABLE IF NOT EXISTS erasures (
  buyer      VARBINARY(128) NOT NULL PRIMARY KEY,
  pseudonym  VARBINARY(128) NOT NULL,
  created_at DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3)
) ENGINE = InnoDB;
