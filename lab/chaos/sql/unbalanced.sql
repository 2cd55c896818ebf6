-- One statement reads one snapshot, so this holds at any moment.
SELECT CONCAT('total ', total, ', available ', available, ', units in live holds ', live)
FROM (
  SELECT total, available,
    (SELECT COALESCE(SUM(quantity), 0) FROM holds WHERE sale_id = @sale AND state IN ('frozen', 'held', 'sold')) AS live
  FROM sales WHERE id = @sale
) AS sale
WHERE available < 0 OR total <> available + live
