-- Run as a dirty read, this lists the XA branches that are a few seconds old, committed or not.
SELECT gid, branch_id FROM xa_branches WHERE create_time < NOW(3) - INTERVAL 3 SECOND
