-- +goose Up
-- dtmcli inserts the first six columns. A row whose reason differs from its op is a
-- placeholder: the compensation came first and left it to stop the action.
CREATE TABLE IF NOT EXISTS barrier (
  gid         VARBINARY(128) NOT NULL,
  branch_id   VARBINARY(128) NOT NULL,
  op          VARBINARY(45)  NOT NULL,
  barrier_id  VARBINARY(45)  NOT NULL,
  trans_type  VARBINARY(45)  NOT NULL,
  reason      VARBINARY(45)  NOT NULL,
  refusal     MEDIUMBLOB     NULL,
  create_time DATETIME(3)    NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  PRIMARY KEY (gid, branch_id, op, barrier_id),
  KEY by_age (create_time)
) ENGINE = InnoDB;
