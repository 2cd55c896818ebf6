INSERT INTO trans_branch_op (gid, branch_id, op, status, url, bin_data, create_time, update_time) VALUES %s
