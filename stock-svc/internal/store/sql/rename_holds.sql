-- Renames a buyer's holds. Their key starts with the sale, so this looks in each sale and scans none.
UPDATE sales
STRAIGHT_JOIN holds FORCE INDEX (PRIMARY) ON holds.sale_id = sales.id AND holds.buyer = @buyer
SET holds.buyer = @pseudonym
-- A purchase that has come since the erasure began may still be undone, and an undo finds its hold by the buyer.
WHERE holds.state IN ('sold', 'released', 'failed')
