-- Lists a buyer's holds. Their key starts with the sale, so this looks in each sale and scans none.
SELECT holds.sale_id, holds.id
FROM sales STRAIGHT_JOIN holds FORCE INDEX (PRIMARY) ON holds.sale_id = sales.id AND holds.buyer = ?
