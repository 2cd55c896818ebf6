-- Counts the accounts that have neither a row lock nor one of AT's global locks. A global lock is named
-- by a hash, but it comes and goes in one transaction with the row's image, which names the account.
SELECT COUNT(*) FROM accounts
WHERE pattern = ? AND id IN ? AND NOT EXISTS (
  SELECT 1 FROM undo_log
  WHERE table_name = 'accounts' AND accounts.pattern = 'at'
    AND JSON_UNQUOTE(JSON_EXTRACT(CONVERT(before_image USING utf8mb4), '$.id')) = accounts.id
)
FOR UPDATE SKIP LOCKED
