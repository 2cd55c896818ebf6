SELECT gid, branch_id FROM trans_branch_op FORCE INDEX (by_op) WHERE gid IN (%s) AND op IN ('confirm', 'commit') AND status <> 'succeed'
