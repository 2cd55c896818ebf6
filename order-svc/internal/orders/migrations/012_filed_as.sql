-- +goose Up
-- The indexes file a pending order among the unpaid ones, so that a TCC's confirm need not move it in any of them.
-- Those moves would cost more than writing the order. The outbox is read in the order of this enum, so a mass expiry holds up no other return.
-- MySQL commits the ALTER by itself, so it is safe to run again.
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'filed_as'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN filed_as ENUM(''unpaid'', ''paid'', ''cancelled'', ''refunded'', ''expired'') AS (IF(status = ''pending'', ''unpaid'', status)) STORED,
    DROP KEY by_buyer, ADD KEY by_buyer (buyer, sale_id, filed_as, seq),
    DROP KEY by_sale, ADD KEY by_sale (sale_id, filed_as, seq),
    DROP KEY by_status, ADD KEY by_status (filed_as, seq),
    DROP KEY by_duty, ADD KEY by_duty (owed, filed_as, pay_by)');
PREPARE statement FROM @alter;
EXECUTE statement;
DEALLOCATE PREPARE statement;
