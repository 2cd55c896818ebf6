-- Refunded units are written off unless a refund says that they were restocked. rest_restocked is for the units that
-- no refund has named, and follows writesOffTheRest in refund.go. The refunds of a payment that was due have no say.
UPDATE orders FORCE INDEX (by_id)
STRAIGHT_JOIN payments FORCE INDEX (by_order) ON payments.order_id = orders.id AND payments.reason = ''
LEFT JOIN (
  SELECT refunds.order_id, SUM(released) AS released, SUM(quantity) AS named, SUM(quantity * restock) AS named_restocked,
    COALESCE(MIN(IF(quantity = 0, restock, NULL)), MIN(restock)) AS rest_restocked
  FROM refunds FORCE INDEX (by_order)
  LEFT JOIN payments AS due FORCE INDEX (by_reference) ON due.reference = refunds.payment_reference AND due.reason <> ''
  WHERE refunds.order_id IN @ids AND refunds.status = 'applied' AND due.seq IS NULL GROUP BY refunds.order_id
) AS units ON units.order_id = orders.id
SET orders.status = IF(payments.status = 'applied', 'paid', 'refunded'),
  orders.created_at = LEAST(orders.created_at, payments.created_at),
  orders.paid_at = payments.created_at,
  orders.ended_at = payments.refunded_at,
  orders.payment_reference = payments.reference,
  orders.refunded_amount = payments.refunded_amount,
  orders.refunded_quantity = IF(payments.status = 'applied', COALESCE(units.released, 0), orders.quantity),
  orders.written_off_quantity = IF(payments.status = 'applied', COALESCE(units.released, 0), orders.quantity)
    - COALESCE(units.named_restocked + (units.released - units.named) * units.rest_restocked, 0),
  orders.returned_quantity = COALESCE(units.named, 0),
  orders.write_off = payments.status = 'refunded' AND NOT COALESCE(units.rest_restocked, FALSE),
  orders.owed = TRUE
WHERE orders.id IN @ids AND orders.status = 'unpaid'
