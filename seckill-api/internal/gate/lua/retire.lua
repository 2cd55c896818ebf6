-- Removes the gate of a sale that ended long ago, if nothing of it is queued. KEYS: queue, gate. ARGV: the sale.
if tonumber(redis.call('HGET', queue, 'waiting:' .. ARGV[1]) or 0) > 0 then return 0 end
redis.call('HDEL', queue, 'waiting:' .. ARGV[1], 'ordered:' .. ARGV[1])
return redis.call('UNLINK', KEYS[2])
