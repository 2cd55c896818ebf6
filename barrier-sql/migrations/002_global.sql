-- +goose Up
-- An XA branch writes its row here inside its own transaction. So a row that only
-- a dirty read can see is a branch that is still open, which is how the sweep finds it.
CREATE TABLE IF NOT EXISTS xa_branches (
  gid         VARBINARY(128) NOT NULL,
  branch_id   VARBINARY(128) NOT NULL,
  create_time DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  PRIMARY KEY (gid, branch_id)
) ENGINE = InnoDB;

-- One row for each row that an undecided AT transaction has changed. An image is a JSON object
-- of the row's columns. before_image is NULL for an insert, and after_image for a delete.
CREATE TABLE IF NOT EXISTS undo_log (
  id           BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  gid          VARBINARY(128)  NOT NULL,
  table_name   VARBINARY(256)  NOT NULL,
  before_image LONGBLOB        NULL,
  after_image  LONGBLOB        NULL,
  KEY by_gid (gid)
) ENGINE = InnoDB;

-- AT's global locks. lock_key is a hash of a table's name and one of a row's unique keys.
CREATE TABLE IF NOT EXISTS global_locks (
  lock_key    VARBINARY(32)  NOT NULL PRIMARY KEY,
  gid         VARBINARY(128) NOT NULL,
  create_time DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  KEY by_gid (gid)
) ENGINE = InnoDB;
