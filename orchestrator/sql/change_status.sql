UPDATE trans_global FORCE INDEX (PRIMARY)
SET status = ?, update_time = ?,
    finish_time = IF(status = 'succeed', update_time, NULL), rollback_time = IF(status = 'failed', update_time, NULL),
    rollback_reason = COALESCE(NULLIF(?, ''), rollback_reason), result = COALESCE(NULLIF(?, ''), result)
WHERE id IN (%s)
