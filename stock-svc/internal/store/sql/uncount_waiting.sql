-- Takes entries that have stopped waiting out of the counts. The rows that are asked for are put in at run time.
UPDATE (%s) AS gone
STRAIGHT_JOIN waiting_counts AS counts FORCE INDEX (PRIMARY)
  ON counts.sale_id = gone.sale AND counts.variant = gone.variant AND counts.quantity = gone.quantity AND counts.bucket = gone.bucket
SET counts.entries = counts.entries - gone.entries
