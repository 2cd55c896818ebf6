-- +goose Up
ALTER TABLE sales
  ADD COLUMN branches      BLOB   NULL               COMMENT 'JSON list of the added branches that each purchase must pass',
  ADD COLUMN earlier_limit INT    NOT NULL DEFAULT 0 COMMENT 'the highest per_buyer_limit that purchases may have been admitted under',
  ADD COLUMN closed_at     BIGINT NOT NULL DEFAULT 0 COMMENT 'when the gate took the close, in Unix milliseconds by its clock';
