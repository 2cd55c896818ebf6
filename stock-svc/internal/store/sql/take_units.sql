-- Takes the units of every sale in a batch. A sale's row changes only if it has them all, if the gate
-- that admitted them is neither replaced nor closed, and if they name a variant where the sale needs one.
-- The rows that are asked for are put in at run time.
UPDATE (%s) AS asked
STRAIGHT_JOIN sales FORCE INDEX (PRIMARY) ON sales.id = asked.sale
SET sales.available = sales.available - asked.units
WHERE sales.available >= asked.units
  AND sales.epoch <= asked.epoch
  AND (sales.closed_at = 0 OR sales.closed_at >= asked.latest)
  AND NOT (sales.has_variants AND asked.lacks_variant)
