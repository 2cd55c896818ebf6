SELECT buyer, SUM(quantity - refunded_quantity) AS units
FROM orders FORCE INDEX (by_buyer)
WHERE buyer IN ? AND sale_id = ? AND filed_as IN ('unpaid', 'paid') AND id NOT IN ?
GROUP BY buyer
