-- +goose Up
-- The sale of each failed purchase, so that one can be found by its id alone. An index on
-- holds would do that too, but every purchase that succeeds would pay for it.
CREATE TABLE IF NOT EXISTS failed_purchases (
  id      VARBINARY(32) NOT NULL PRIMARY KEY,
  sale_id VARBINARY(64) NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO failed_purchases (id, sale_id) SELECT id, sale_id FROM holds WHERE state = 'failed';
