-- +goose Up
-- A ticket's score is known as soon as the ticket is, so the index has done the ranking by the time of the draw.
CREATE TABLE IF NOT EXISTS entries (
  sale_id    VARBINARY(64)  NOT NULL,
  buyer      VARBINARY(128) NOT NULL,
  ticket     VARBINARY(32)  NOT NULL,
  score      BINARY(16)     NOT NULL COMMENT 'the start of the HMAC of the ticket; the lowest ranks first',
  state      ENUM('open', 'won', 'lost', 'withdrawn') NOT NULL,
  variant    VARBINARY(64)  NOT NULL,
  quantity   INT            NOT NULL,
  address_id BLOB           NOT NULL,
  metadata   BLOB           NULL COMMENT 'JSON',
  PRIMARY KEY (sale_id, buyer),
  KEY by_score (sale_id, score, state, variant, quantity),
  CONSTRAINT asks_for_something CHECK (quantity > 0)
) ENGINE = InnoDB;

-- The open entries of a drawn sale, counted by the first byte of their scores. With these counts,
-- finding the next winner or an entrant's place reads one 256th of the entries.
CREATE TABLE IF NOT EXISTS waiting_counts (
  sale_id  VARBINARY(64)    NOT NULL,
  variant  VARBINARY(64)    NOT NULL,
  quantity INT              NOT NULL,
  bucket   TINYINT UNSIGNED NOT NULL,
  entries  BIGINT           NOT NULL,
  PRIMARY KEY (sale_id, variant, quantity, bucket)
) ENGINE = InnoDB;

-- The open entries that units are set aside for, until their purchases have ended.
CREATE TABLE IF NOT EXISTS offers (
  sale_id     VARBINARY(64)  NOT NULL,
  buyer       VARBINARY(128) NOT NULL,
  score       BINARY(16)     NOT NULL,
  variant     VARBINARY(64)  NOT NULL,
  purchase_id VARBINARY(32)  NOT NULL,
  PRIMARY KEY (sale_id, buyer)
) ENGINE = InnoDB;
