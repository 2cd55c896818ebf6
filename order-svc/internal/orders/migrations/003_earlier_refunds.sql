-- +goose Up
-- Until now every refund was whole, and only a status recorded it.
UPDATE orders SET refunded_amount = quantity * unit_price, refunded_quantity = quantity, written_off_quantity = IF(write_off, quantity, 0)
WHERE status = 'refunded';

UPDATE payments SET refunded_amount = amount WHERE status = 'refunded';

INSERT INTO refunds (order_id, payment_reference, amount, quantity, released, restock, status, created_at)
SELECT payments.order_id, payments.reference, payments.amount, COALESCE(orders.quantity, 0), COALESCE(orders.quantity, 0),
  COALESCE(NOT orders.write_off, FALSE), 'applied', COALESCE(payments.refunded_at, payments.created_at)
FROM payments LEFT JOIN orders ON orders.id = payments.order_id AND payments.reason = ''
WHERE payments.status = 'refunded'
ORDER BY payments.seq;

INSERT INTO takings (sale_id, slot, paid_amount, refunded_amount)
SELECT sale_id, 0, SUM(quantity * unit_price), SUM(refunded_amount) FROM orders WHERE status IN ('paid', 'refunded') GROUP BY sale_id;
