-- Locks the one row that an AT transaction has for a whole database, and writes it if it is missing.
INSERT INTO barrier (trans_type, gid, branch_id, op, barrier_id, reason) VALUES ('at', ?, '', 'at', '01', ?)
ON DUPLICATE KEY UPDATE reason = reason
