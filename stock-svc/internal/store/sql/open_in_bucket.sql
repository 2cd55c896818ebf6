-- The open entries whose scores start with one byte, in rank order, from the index alone.
SELECT variant, score FROM entries FORCE INDEX (by_score)
WHERE sale_id = @sale AND score BETWEEN UNHEX(@byte) AND UNHEX(RPAD(@byte, 32, 'f')) AND state = 'open'
ORDER BY score
