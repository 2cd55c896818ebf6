UPDATE orders FORCE INDEX (by_id)
STRAIGHT_JOIN payments FORCE INDEX (by_order) ON payments.order_id = orders.id AND payments.reason = ''
SET orders.status = IF(payments.status = 'applied', 'paid', 'refunded'),
  orders.paid_at = payments.created_at,
  orders.ended_at = payments.refunded_at,
  orders.payment_reference = payments.reference,
  orders.write_off = payments.status = 'refunded',
  orders.owed = TRUE
WHERE orders.id IN ? AND orders.status = 'unpaid'
