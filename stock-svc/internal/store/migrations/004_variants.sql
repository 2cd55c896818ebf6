-- +goose Up
-- A sale's own total and available are the sums of its variants'. Whoever changes a variant holds its sale's row first.
CREATE TABLE IF NOT EXISTS variants (
  sale_id   VARBINARY(64) NOT NULL,
  id        VARBINARY(64) NOT NULL,
  position  INT           NOT NULL COMMENT 'in the list that the operator gave',
  name      VARCHAR(255)  NOT NULL,
  sku       VARCHAR(255)  NOT NULL,
  price     BIGINT        NULL COMMENT 'NULL for the price of the sale',
  total     BIGINT        NOT NULL,
  available BIGINT        NOT NULL,
  PRIMARY KEY (sale_id, id),
  CONSTRAINT variant_never_oversold CHECK (available >= 0 AND available <= total)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
