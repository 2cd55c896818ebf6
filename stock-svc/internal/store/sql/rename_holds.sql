-- Renames a buyer's holds. Their key starts with the sale, so this looks in each sale and scans none.
UPDATE sales
STRAIGHT_JOIN holds FORCE INDEX (PRIMARY) ON holds.sale_id = sales.id AND holds.buyer = @buyer
SET holds.buyer = @pseudonym
