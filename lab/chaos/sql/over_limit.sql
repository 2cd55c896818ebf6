SELECT CONCAT(buyer, ' has ', SUM(quantity), ' units in orders ', GROUP_CONCAT(id))
FROM orders
WHERE sale_id = @sale AND status IN ('pending', 'unpaid', 'paid')
GROUP BY buyer
HAVING SUM(quantity) > @limit
