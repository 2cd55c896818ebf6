-- Sums up a shard's queue. Returns the age of the oldest purchase in an open batch or at the head of the queue, in
-- milliseconds, and the number of stuck purchases.
local oldest, stuck = NOW, 0
for _, record in ipairs(redis.call('HVALS', BATCHES)) do
  local batch = cjson.decode(record)
  oldest, stuck = math.min(oldest, batch.at), stuck + (batch.progress.trouble and batch.purchases or 0)
end
local first = redis.call('ZRANGE', WAITING, 0, 0)[1]
if first then oldest = math.min(oldest, decode_entry(first).at) end
return { NOW - oldest, stuck }
