UPDATE trans_global FORCE INDEX (PRIMARY)
SET update_time = ?, next_cron_time = ?, next_cron_interval = COALESCE(NULLIF(?, 0), next_cron_interval)
WHERE id IN (%s)
