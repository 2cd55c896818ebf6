-- An entry's place among those that wait for its variant. Entries that already have an offer are not ahead of anyone.
SELECT 1
  + (SELECT COALESCE(SUM(entries), 0) FROM waiting_counts WHERE sale_id = @sale AND variant = @variant AND bucket < @bucket)
  + (SELECT COUNT(*) FROM entries FORCE INDEX (by_score)
     WHERE sale_id = @sale AND score >= UNHEX(LEFT(@score, 2)) AND score < UNHEX(@score) AND state = 'open' AND variant = @variant)
  - (SELECT COUNT(*) FROM offers WHERE sale_id = @sale AND variant = @variant AND score < UNHEX(@score))
