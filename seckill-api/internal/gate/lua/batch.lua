-- Changes who may work on a batch. KEYS: queue, batches. ARGV: the gid, an action, its argument, a lease.
-- Returns 0 if another settler has the batch.
local gid, action, argument = ARGV[1], ARGV[2], ARGV[3]
local record = redis.call('HGET', KEYS[2], gid)
if not record then return 1 end -- settled, or lost with Redis's data: carrying on harms nothing
local batch, time = cjson.decode(record), now()

if action == 'claim' then
  if batch.owner and batch.owner ~= argument and batch.deadline >= time then return 0 end
  batch.owner, batch.deadline = argument, time + ARGV[4]
elseif action == 'park' then
  batch.parked = argument
elseif action == 'repair' then
  batch.parked, batch.repair, batch.deadline = nil, true, 0
end
redis.call('HSET', KEYS[2], gid, cjson.encode(batch))
return 1
