-- Takes the units of every variant in a batch, once their sales' rows are locked. A variant's row
-- changes only if it has them all. The rows that are asked for are put in at run time.
UPDATE (%s) AS asked
STRAIGHT_JOIN variants FORCE INDEX (PRIMARY) ON variants.sale_id = asked.sale AND variants.id = asked.variant
SET variants.available = variants.available - asked.units
WHERE variants.available >= asked.units
