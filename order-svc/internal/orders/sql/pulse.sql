SELECT NOW(3) AS now, beat_at, outage_from, outage_to,
  (SELECT pay_by FROM orders FORCE INDEX (by_duty) WHERE owed = 0 AND filed_as = 'unpaid' AND status = 'unpaid' ORDER BY pay_by LIMIT 1) AS next_deadline,
  EXISTS (SELECT 1 FROM orders FORCE INDEX (by_duty) WHERE owed = 1) AS any_undelivered
FROM heartbeat WHERE id = 1
