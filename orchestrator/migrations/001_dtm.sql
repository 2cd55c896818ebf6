-- The tables of DTM's SQL store. DTM dictates the column names; the types and indexes are ours.
-- Identifiers are VARBINARY, so that gids that differ in case or by a trailing space stay apart.

-- +goose Up
CREATE TABLE IF NOT EXISTS trans_global (
    id                 BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    gid                VARBINARY(128)  NOT NULL,
    trans_type         VARBINARY(16)   NOT NULL,
    status             VARBINARY(16)   NOT NULL,
    protocol           VARBINARY(16)   NOT NULL,
    create_time        DATETIME(6),
    update_time        DATETIME(6),
    finish_time        DATETIME(6),
    rollback_time      DATETIME(6),
    next_cron_time     DATETIME(6),
    next_cron_interval BIGINT,
    owner              VARBINARY(128)  NOT NULL DEFAULT '',
    query_prepared     TEXT,
    options            TEXT,
    custom_data        TEXT,
    ext_data           TEXT,
    result             TEXT,
    rollback_reason    TEXT,
    UNIQUE KEY by_gid (gid),
    -- InnoDB appends the id to each index, which is the order of DTM's lists. Recovery needs
    -- no index of its own: by_status leads it to the few transactions that are unfinished.
    KEY by_status (status),
    KEY by_type (trans_type),
    KEY by_age (create_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS trans_branch_op (
    id            BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    gid           VARBINARY(128)  NOT NULL,
    branch_id     VARBINARY(128)  NOT NULL,
    op            VARBINARY(64)   NOT NULL,
    status        VARBINARY(16)   NOT NULL,
    url           TEXT            NOT NULL,
    bin_data      BLOB,
    create_time   DATETIME(6),
    update_time   DATETIME(6),
    finish_time   DATETIME(6),
    rollback_time DATETIME(6),
    UNIQUE KEY by_op (gid, branch_id, op)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Topics and their subscribers.
CREATE TABLE IF NOT EXISTS kv (
    id          BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    cat         VARBINARY(64)   NOT NULL,
    k           VARBINARY(512)  NOT NULL,
    v           TEXT,
    version     BIGINT UNSIGNED NOT NULL DEFAULT 1,
    create_time DATETIME(6),
    update_time DATETIME(6),
    UNIQUE KEY by_key (cat, k)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
