-- +goose Up
-- MySQL commits each of these statements by itself, so each is safe to run again after a crash.

-- With the sale and the status in by_buyer, no filter has to go through a buyer's other orders.
-- history lists the origins of the order's events, other than those of its creation, whose origin is gid.
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'history'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN variant              VARBINARY(64)  NOT NULL DEFAULT '''',
    ADD COLUMN sku                  VARBINARY(128) NOT NULL DEFAULT '''',
    ADD COLUMN refunded_amount      BIGINT         NOT NULL DEFAULT 0,
    ADD COLUMN refunded_quantity    INT            NOT NULL DEFAULT 0,
    ADD COLUMN written_off_quantity INT            NOT NULL DEFAULT 0,
    ADD COLUMN history              BLOB           NULL,
    DROP KEY by_buyer,
    ADD KEY by_buyer (buyer, sale_id, status, seq)');
PREPARE statement FROM @alter;
EXECUTE statement;

-- actor and actor_reason are kept for the event of a payment that has to wait for its order.
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'payments' AND column_name = 'actor'),
  'DO 0',
  'ALTER TABLE payments
    MODIFY status ENUM(''applied'', ''refund_due'', ''refunded'', ''waiting'') NOT NULL,
    ADD COLUMN currency        VARBINARY(3)   NOT NULL DEFAULT '''',
    ADD COLUMN refunded_amount BIGINT         NOT NULL DEFAULT 0,
    ADD COLUMN refunded_by     VARBINARY(128) NOT NULL DEFAULT '''',
    ADD COLUMN actor           VARBINARY(128) NOT NULL DEFAULT '''',
    ADD COLUMN actor_reason    VARBINARY(500) NOT NULL DEFAULT ''''');
PREPARE statement FROM @alter;
EXECUTE statement;
DEALLOCATE PREPARE statement;

CREATE TABLE IF NOT EXISTS refunds (
  seq               BIGINT         NOT NULL AUTO_INCREMENT,
  -- The provider's reference. It is NULL if an operator recorded the rest of a payment as refunded.
  reference         VARBINARY(128) NULL,
  order_id          VARBINARY(64)  NOT NULL,
  payment_reference VARBINARY(128) NOT NULL,
  amount            BIGINT         NOT NULL,
  -- quantity is as reported. released is more than that if the refund completed the amount.
  quantity          INT            NOT NULL,
  released          INT            NOT NULL,
  restock           BOOLEAN        NOT NULL,
  status            ENUM('applied', 'waiting', 'rejected') NOT NULL,
  actor             VARBINARY(128) NOT NULL DEFAULT '',
  actor_reason      VARBINARY(500) NOT NULL DEFAULT '',
  created_at        DATETIME(3)    NOT NULL,
  PRIMARY KEY (seq),
  UNIQUE KEY by_reference (reference),
  KEY by_order (order_id, seq)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A sale's takings are the sum of its rows. Each process adds to a slot of its own, so that none waits for another.
CREATE TABLE IF NOT EXISTS takings (
  sale_id         VARBINARY(64)  NOT NULL,
  slot            SMALLINT       NOT NULL,
  paid_amount     DECIMAL(30, 0) NOT NULL,
  refunded_amount DECIMAL(30, 0) NOT NULL,
  PRIMARY KEY (sale_id, slot)
) ENGINE = InnoDB;
