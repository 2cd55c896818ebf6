-- Takes or renews a settler's lease on a batch. ARGV after the first: the gid, the settler, the lease.
-- Returns nil if the batch is not there, '' if it is parked or another settler has it, and else the number of
-- open batches in its route.
local gid, settler, lease = ARGV[2], ARGV[3], tonumber(ARGV[4])
local batch = read_batch(gid)
if not batch then return false end
local due = tonumber(redis.call('ZSCORE', DUE, gid))
if not due or batch.owner and batch.owner ~= settler and due >= NOW then return '' end
write_even_if_full()
batch.owner = settler
write_batch(gid, batch, NOW + lease)
return redis.call('HGET', SHARD, 'open:' .. batch.route) or '0'
