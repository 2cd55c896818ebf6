INSERT INTO trans_global (gid, trans_type, status, protocol, create_time, update_time, finish_time, next_cron_time, next_cron_interval, options)
SELECT CONCAT('copy-', ?, '-', id), trans_type, status, protocol, create_time, update_time, finish_time, next_cron_time, next_cron_interval, options
FROM trans_global LIMIT ?
