-- +goose Up
-- Ids are random, so rows are stored by seq: a batch then fills a few neighbouring pages.
-- Identifiers are VARBINARY, because even a binary collation takes 'li' and 'li ' for equal.
CREATE TABLE IF NOT EXISTS orders (
  seq               BIGINT         NOT NULL AUTO_INCREMENT,
  id                VARBINARY(64)  NOT NULL,
  sale_id           VARBINARY(64)  NOT NULL,
  buyer             VARBINARY(128) NOT NULL,
  quantity          INT            NOT NULL,
  unit_price        BIGINT         NOT NULL,
  currency          VARBINARY(3)   NOT NULL,
  address_id        VARBINARY(128) NOT NULL DEFAULT '',
  metadata          BLOB           NULL,
  -- The outbox is read in this order, so a mass expiry holds up no other return.
  status            ENUM('pending', 'unpaid', 'paid', 'cancelled', 'refunded', 'expired') NOT NULL,
  gid               VARBINARY(128) NOT NULL,
  pay_within        INT            NOT NULL,
  created_at        DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  pay_by            DATETIME(3)    NOT NULL DEFAULT (NOW(3) + INTERVAL pay_within SECOND),
  paid_at           DATETIME(3)    NULL,
  ended_at          DATETIME(3)    NULL,
  payment_reference VARBINARY(128) NOT NULL DEFAULT '',
  write_off         BOOLEAN        NOT NULL DEFAULT FALSE,
  -- The outbox: set with each change of status, cleared once the hold and the gate have heard of it.
  owed              BOOLEAN        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (seq),
  UNIQUE KEY by_id (id),
  KEY by_buyer (buyer, seq),
  KEY by_sale (sale_id, status, seq),
  KEY by_status (status, seq),
  -- Serves both the outbox and expiry, since an unpaid order is never owed.
  KEY by_duty (owed, status, pay_by)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The units in each buyer's live orders. The CHECK holds the limit, whatever Redis says.
CREATE TABLE IF NOT EXISTS buyer_units (
  sale_id   VARBINARY(64)  NOT NULL,
  buyer     VARBINARY(128) NOT NULL,
  units     INT            NOT NULL,
  max_units INT            NOT NULL,
  PRIMARY KEY (sale_id, buyer),
  CONSTRAINT within_limit CHECK (units BETWEEN 0 AND max_units)
) ENGINE = InnoDB;

-- A payment with an empty reason was applied to its order; any other is a refund due.
CREATE TABLE IF NOT EXISTS payments (
  seq         BIGINT         NOT NULL AUTO_INCREMENT,
  reference   VARBINARY(128) NOT NULL,
  order_id    VARBINARY(64)  NOT NULL,
  amount      BIGINT         NOT NULL,
  status      ENUM('applied', 'refund_due', 'refunded') NOT NULL,
  reason      VARCHAR(32)    NOT NULL,
  created_at  DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  refunded_at DATETIME(3)    NULL,
  PRIMARY KEY (seq),
  UNIQUE KEY by_reference (reference),
  KEY by_order (order_id, seq),
  KEY by_status (status, seq)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row: when the API was last heard from, and the last outage in which it was not.
CREATE TABLE IF NOT EXISTS heartbeat (
  id          TINYINT     NOT NULL PRIMARY KEY,
  beat_at     DATETIME(3) NOT NULL,
  outage_from DATETIME(3) NOT NULL,
  outage_to   DATETIME(3) NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO heartbeat VALUES (1, NOW(3), NOW(3), NOW(3));
