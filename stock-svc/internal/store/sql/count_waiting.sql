-- Counts a sale's open entries at its draw, from the index alone.
INSERT INTO waiting_counts (sale_id, variant, quantity, bucket, entries)
SELECT @sale, variant, quantity, ASCII(score) AS bucket, COUNT(*)
FROM entries FORCE INDEX (by_score)
WHERE sale_id = @sale AND state = 'open'
GROUP BY bucket, variant, quantity
