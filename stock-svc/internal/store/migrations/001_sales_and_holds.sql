-- +goose Up
-- Identifiers are bytes: even utf8mb4_bin takes 'li' and 'li ' for the same buyer.
CREATE TABLE IF NOT EXISTS sales (
  id              VARBINARY(64) NOT NULL PRIMARY KEY,
  name            VARCHAR(255)  NOT NULL,
  sku             VARCHAR(255)  NOT NULL,
  total           BIGINT        NOT NULL,
  available       BIGINT        NOT NULL,
  price           BIGINT        NOT NULL,
  currency        VARCHAR(16)   NOT NULL,
  per_buyer_limit INT           NOT NULL,
  starts_at       DATETIME(3)   NOT NULL,
  ends_at         DATETIME(3)   NULL,
  pay_within      INT           NOT NULL,
  mode            ENUM('saga', 'tcc') NOT NULL,
  paused          BOOL          NOT NULL,
  closed          BOOL          NOT NULL,
  version         BIGINT        NOT NULL,
  epoch           BIGINT        NOT NULL,
  owed            BOOL          NOT NULL COMMENT 'the gate may not have this version',
  first_request   BINARY(32)    NOT NULL COMMENT 'hash of the request that created the sale',
  KEY by_owed (owed),
  CONSTRAINT never_oversold CHECK (available >= 0 AND available <= total)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A purchase's id is a hash of its sale, buyer and idempotency key, so this one index makes
-- the key unique, lists a buyer's purchases and scans a sale.
CREATE TABLE IF NOT EXISTS holds (
  sale_id  VARBINARY(64)  NOT NULL,
  buyer    VARBINARY(128) NOT NULL,
  id       VARBINARY(32)  NOT NULL,
  quantity INT            NOT NULL,
  state    ENUM('frozen', 'held', 'sold', 'released', 'failed') NOT NULL,
  reason   VARBINARY(64)  NOT NULL DEFAULT '',
  hash     VARBINARY(32)  NOT NULL COMMENT 'of the request; empty for one plain unit',
  gid      VARBINARY(128) NOT NULL,
  at       BIGINT         NOT NULL COMMENT 'admission, in Unix milliseconds',
  PRIMARY KEY (sale_id, buyer, id),
  CONSTRAINT holds_something CHECK (quantity > 0)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS restocks (
  sale_id         VARBINARY(64)  NOT NULL,
  idempotency_key VARBINARY(255) NOT NULL,
  units           BIGINT         NOT NULL,
  created_at      DATETIME(3)    NOT NULL,
  PRIMARY KEY (sale_id, idempotency_key)
) ENGINE = InnoDB;
