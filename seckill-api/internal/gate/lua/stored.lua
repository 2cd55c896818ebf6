-- Reads a batch that a settler has been told of. KEYS: queue, batches. ARGV: the gid.
-- Returns nil if it is finished, parked or lost; else 'repair' or '', and the lots as JSON.
local record = redis.call('HGET', KEYS[2], ARGV[1])
if not record then return false end
local batch = cjson.decode(record)
if batch.parked or batch.born ~= redis.call('HGET', queue, 'born') then return false end
return { batch.repair and 'repair' or '', members(batch) }
