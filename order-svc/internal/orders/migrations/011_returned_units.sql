-- +goose Up
-- returned_quantity grows with each refund that names units. MySQL commits the ALTER by itself, so it is safe to run again.
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'returned_quantity'),
  'DO 0',
  'ALTER TABLE orders ADD COLUMN returned_quantity INT NOT NULL DEFAULT 0');
PREPARE statement FROM @alter;
EXECUTE statement;
DEALLOCATE PREPARE statement;
