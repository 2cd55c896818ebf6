-- +goose Up
-- returned is the order's returned_quantity, as last heard. MySQL commits the ALTER by itself, so it is safe to run again.
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'holds' AND column_name = 'returned'),
  'DO 0',
  'ALTER TABLE holds ADD COLUMN returned INT NOT NULL DEFAULT 0');
PREPARE statement FROM @alter;
EXECUTE statement;
DEALLOCATE PREPARE statement;
