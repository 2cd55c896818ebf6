-- +goose Up
ALTER TABLE holds
  ADD COLUMN refunded    INT NOT NULL DEFAULT 0 COMMENT 'units that a sold hold has given up',
  ADD COLUMN written_off INT NOT NULL DEFAULT 0 COMMENT 'units that left the total instead of going on sale again';
