-- +goose Up
CREATE TABLE IF NOT EXISTS staff (
  name       VARBINARY(64) NOT NULL,
  role       ENUM('viewer', 'support', 'admin') NOT NULL,
  -- The SHA-256 of the token, in hex. A token is random, so it needs no salt or slow hash.
  token_hash VARBINARY(64) NOT NULL,
  created_at DATETIME(3)   NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  PRIMARY KEY (name),
  UNIQUE KEY by_token (token_hash)
) ENGINE = InnoDB;
