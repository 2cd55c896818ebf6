-- Records how a batch stands. ARGV after the first: the gid, the state that it must be in, its new progress as JSON.
-- Returns its record, changed or not, or nil if it is not there.
local gid, expected, progress = ARGV[2], ARGV[3], cjson.decode(ARGV[4])
local batch, shard = read_batch(gid), open_hash(SHARD)
if not batch then return false end
if (batch.progress.state or '') == expected then
  count_batch(shard, batch, -1)
  batch.progress = progress
  count_batch(shard, batch, 1)
  write_even_if_full()
  write_batch(gid, batch, redis.call('ZSCORE', DUE, gid) or NOW) -- A batch that was parked is due at once.
  save(shard)
end
return cjson.encode(batch)
