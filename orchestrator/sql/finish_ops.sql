UPDATE trans_branch_op FORCE INDEX (by_op) SET status = ?, update_time = ?, finish_time = update_time
WHERE branch_id = ? AND op = ? AND gid IN (%s)
