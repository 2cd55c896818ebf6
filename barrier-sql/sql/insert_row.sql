-- The columns and the barrier_id are those of DTM's own barrier, so either can read the other's rows.
INSERT IGNORE INTO barrier (trans_type, gid, branch_id, op, barrier_id, reason) VALUES (?, ?, ?, ?, '01', ?)
