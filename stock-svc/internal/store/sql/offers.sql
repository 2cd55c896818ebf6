-- A sale's offered entries in rank order. Once an entry's purchase has a hold, its units are no longer available.
SELECT entries.*, holds.id IS NOT NULL AS has_hold
FROM offers
STRAIGHT_JOIN entries ON entries.sale_id = offers.sale_id AND entries.buyer = offers.buyer
LEFT JOIN holds ON holds.sale_id = offers.sale_id AND holds.buyer = offers.buyer AND holds.id = offers.purchase_id
WHERE offers.sale_id = ?
ORDER BY offers.score
