# Example Prometheus rules. docs/observability.md says what each metric means.
# Each range spans at least three scrapes at Prometheus's default interval of a minute.
groups:
  - name: seckill
    rules:
      - alert: SeckillPurchasesStuck
        expr: max(seckill_queue_age_seconds) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A purchase has been queued for {{ $value | humanizeDuration }}.
          action: Run `seckill tx list`, and look in the API's log for what is delayed.

      - alert: SeckillPurchasesMakeNoProgress
        expr: max(seckill_purchases_stuck) > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Purchases make no progress.
          action: The console shows each one and its branch's last error. Mend the branch, or fail the purchase.

      - alert: SeckillTurningBuyersAway
        expr: sum(rate(seckill_admissions_total{result="unavailable"}[3m])) > 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: Purchases get 503.
          action: Redis is down or full, the queue is full, or a gate cannot be rebuilt.

      - alert: SeckillRelayBehind
        expr: max(seckill_relay_lag_seconds) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Cancelled and expired units are not going back on sale.
          action: Check the stock role, the order role and Redis.

      - alert: SeckillWebhookBehind
        expr: max by (webhook) (seckill_webhook_lag_seconds) > 120
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The webhook {{ $labels.webhook }} has had an undelivered event for {{ $value | humanizeDuration }}.
          action: Run `seckill webhook show` on it for the endpoint's last error.

      - alert: SeckillTransactionsInterrupted
        expr: sum(rate(seckill_compensations_total{cause="interrupted"}[3m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Transactions keep being rolled back and run again, with no refusal.
          action: A branch is down or slow; the console shows its last error.

      - alert: SeckillGateRebuilt
        expr: sum(increase(seckill_gate_rebuilds_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A gate was missing or wrong, and has been rebuilt.
          action: Find out whether Redis lost its data, and run `seckill audit` on the sale that the log names.

      - alert: SeckillDeadLetters
        expr: sum(increase(seckill_dead_letters_total[10m])) > 0 or max(seckill_dead_letter_queue_depth) > 0
        labels: {severity: warning}
        annotations:
          summary: RabbitMQ's dead-letter queue holds messages.
          action: Read the queue, then purge it. No purchase is lost.
