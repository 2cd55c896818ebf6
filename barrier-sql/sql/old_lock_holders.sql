SELECT DISTINCT gid FROM global_locks WHERE create_time < NOW(3) - INTERVAL 3 SECOND
