INSERT INTO branch_failures (gid, branch_id, op, calls, last_error, last_time) VALUES %s
ON DUPLICATE KEY UPDATE calls = calls + 1, last_error = VALUES(last_error), last_time = VALUES(last_time)
