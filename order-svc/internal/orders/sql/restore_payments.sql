-- Refunded units are written off unless a refund says that they were restocked.
UPDATE orders FORCE INDEX (by_id)
STRAIGHT_JOIN payments FORCE INDEX (by_order) ON payments.order_id = orders.id AND payments.reason = ''
LEFT JOIN (
  SELECT order_id, SUM(released) AS released, SUM(released * restock) AS restocked, SUM(LEAST(quantity, released)) AS returned
  FROM refunds FORCE INDEX (by_order) WHERE order_id IN @ids GROUP BY order_id
) AS units ON units.order_id = orders.id
SET orders.status = IF(payments.status = 'applied', 'paid', 'refunded'),
  orders.created_at = LEAST(orders.created_at, payments.created_at),
  orders.paid_at = payments.created_at,
  orders.ended_at = payments.refunded_at,
  orders.payment_reference = payments.reference,
  orders.refunded_amount = payments.refunded_amount,
  orders.refunded_quantity = IF(payments.status = 'applied', COALESCE(units.released, 0), orders.quantity),
  orders.written_off_quantity = IF(payments.status = 'applied', COALESCE(units.released, 0), orders.quantity) - COALESCE(units.restocked, 0),
  orders.returned_quantity = COALESCE(units.returned, 0),
  orders.write_off = payments.status = 'refunded' AND COALESCE(units.restocked, 0) = 0,
  orders.owed = TRUE
WHERE orders.id IN @ids AND orders.status = 'unpaid'
