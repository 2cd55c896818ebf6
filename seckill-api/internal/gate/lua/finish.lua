-- Ends a batch whose every purchase has its outcome in the databases.
-- KEYS: queue, batches, then the gate of each sale. ARGV: the gid, the channel, the shard, the sales' tallies as JSON.
-- Returns 0 if the batch was not there, 2 if more is waiting to be sealed, and else 1.
local record = redis.call('HGET', KEYS[2], ARGV[1])
if not record then return 0 end
redis.call('HDEL', KEYS[2], ARGV[1])
local batch = cjson.decode(record)
local born, head, tail = unpack(redis.call('HMGET', queue, 'born', 'head', 'tail'))
if batch.born ~= born then return 0 end

local settled = 0
for i, tally in ipairs(cjson.decode(ARGV[4])) do
  local gate = KEYS[2 + i]
  settled = settled + tally.settled
  redis.call('HINCRBY', queue, 'waiting:' .. tally.sale, -tally.settled)
  redis.call('HINCRBY', queue, 'ordered:' .. tally.sale, tally.settled - #tally.failures)
  if (#tally.failures > 0 or tally.suspect) and is_built(gate) then
    local units = 0
    for _, failure in ipairs(tally.failures) do
      local freed = free(gate, failure.field, failure.verdict)
      if not failure.phantom then units = units + freed end
      if failure.lost then redis.call('HDEL', gate, failure.field) end
    end
    put_back(gate, units)
    if tally.suspect then redis.call('HSET', gate, 'suspect', 1) end
  end
end
for number = batch.first, batch.last do redis.call('HDEL', queue, 'e' .. number) end
redis.call('HINCRBY', queue, 'waiting', -settled)
redis.call('PUBLISH', ARGV[2], ARGV[3] .. ' ' .. batch.first .. ' ' .. batch.last)
return head == tail and 1 or 2
