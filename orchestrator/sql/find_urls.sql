SELECT gid, url FROM trans_branch_op WHERE gid IN ?
UNION ALL
SELECT gid, query_prepared FROM trans_global WHERE gid IN ? AND query_prepared <> ''
