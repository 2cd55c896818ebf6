-- What DTM does not keep: how often a call to a branch has failed, and why it last did.

-- +goose Up
CREATE TABLE IF NOT EXISTS branch_failures (
    gid        VARBINARY(128) NOT NULL,
    branch_id  VARBINARY(128) NOT NULL,
    op         VARBINARY(128) NOT NULL,
    calls      INT UNSIGNED   NOT NULL,
    last_error VARCHAR(500)   NOT NULL,
    last_time  DATETIME(6)    NOT NULL,
    PRIMARY KEY (gid, branch_id, op)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
