INSERT INTO trans_global (gid, trans_type, status, protocol, create_time, update_time, next_cron_time, next_cron_interval,
    query_prepared, options, custom_data, ext_data, result, rollback_reason)
VALUES %s
