UPDATE (
  SELECT sale_id, buyer, SUM(?) AS units
  FROM orders FORCE INDEX (PRIMARY) WHERE seq IN ? GROUP BY sale_id, buyer
) AS freed
STRAIGHT_JOIN buyer_units AS counted FORCE INDEX (PRIMARY)
  ON counted.sale_id = freed.sale_id AND counted.buyer = freed.buyer
SET counted.units = GREATEST(counted.units - freed.units, 0)
