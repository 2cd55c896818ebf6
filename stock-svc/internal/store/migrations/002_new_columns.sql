-- +goose Up
-- MySQL commits each ALTER by itself, so each is skipped if a run that crashed has already made it.

-- branches          JSON list of the added branches that each purchase must pass
-- earlier_limit     the highest per_buyer_limit that purchases may have been admitted under
-- closed_at         when the gate took the close, in Unix milliseconds by its clock
-- seed              the secret seed, once the sale is drawn
-- smallest_waiting  JSON: by variant, the fewest units that a waiting entry asks for
-- requires          JSON: the claims that a buyer must have
-- early_access      JSON
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'branches'),
  'DO 0',
  'ALTER TABLE sales
    ADD COLUMN branches         BLOB          NULL,
    ADD COLUMN earlier_limit    INT           NOT NULL DEFAULT 0,
    ADD COLUMN closed_at        BIGINT        NOT NULL DEFAULT 0,
    ADD COLUMN has_variants     BOOL          NOT NULL DEFAULT FALSE,
    ADD COLUMN draw_at          DATETIME(3)   NULL,
    ADD COLUMN secret_seed      VARBINARY(64) NOT NULL DEFAULT '''',
    ADD COLUMN commitment       VARBINARY(64) NOT NULL DEFAULT '''',
    ADD COLUMN seed             VARBINARY(64) NOT NULL DEFAULT '''',
    ADD COLUMN entries          BIGINT        NOT NULL DEFAULT 0,
    ADD COLUMN smallest_waiting BLOB          NULL,
    ADD COLUMN requires         BLOB          NULL,
    ADD COLUMN early_access     BLOB          NULL,
    ADD COLUMN unlisted         BOOL          NOT NULL DEFAULT FALSE,
    ADD KEY by_draw_at (draw_at)');
PREPARE statement FROM @alter;
EXECUTE statement;

-- refunded     units that a sold hold has given up
-- written_off  units that left the total instead of going on sale again
-- variant      empty in a sale without variants
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'holds' AND column_name = 'refunded'),
  'DO 0',
  'ALTER TABLE holds
    ADD COLUMN refunded    INT           NOT NULL DEFAULT 0,
    ADD COLUMN written_off INT           NOT NULL DEFAULT 0,
    ADD COLUMN variant     VARBINARY(64) NOT NULL DEFAULT ''''');
PREPARE statement FROM @alter;
EXECUTE statement;

-- variant  empty in a sale without variants
SET @alter = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'restocks' AND column_name = 'variant'),
  'DO 0',
  'ALTER TABLE restocks
    ADD COLUMN variant VARBINARY(64) NOT NULL DEFAULT ''''');
PREPARE statement FROM @alter;
EXECUTE statement;
DEALLOCATE PREPARE statement;
