-- +goose Up
CREATE TABLE IF NOT EXISTS blocks (
  digest  BINARY(40)     NOT NULL PRIMARY KEY COMMENT 'SHA-1 of the buyer, in hex',
  buyer   VARBINARY(128) NOT NULL COMMENT 'empty once the buyer is erased or the block is lifted',
  blocked BOOL           NOT NULL COMMENT 'a lifted block keeps its row, so that the gates hear of that',
  seq     BIGINT         NOT NULL,
  actor   VARBINARY(255) NOT NULL,
  reason  BLOB           NOT NULL,
  at      DATETIME(3)    NOT NULL,
  KEY by_seq (seq)
) ENGINE = InnoDB;

-- Each change of a block holds this row until it commits, so seq follows the order of commits.
CREATE TABLE IF NOT EXISTS block_sequence (
  id  TINYINT NOT NULL PRIMARY KEY,
  seq BIGINT  NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO block_sequence VALUES (1, 0);
