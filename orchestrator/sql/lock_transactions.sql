SELECT gid, id, status, next_cron_time FROM trans_global FORCE INDEX (by_gid) WHERE gid IN (%s) FOR UPDATE
