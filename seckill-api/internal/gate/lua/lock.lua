-- Starts a rebuild. KEYS: queue, gate, lock. ARGV: the owner's token, the lock's life, the sale.
-- Returns nil if another has the lock; else born, the gate's changes (-1 without a gate) and its waiting purchases.
if not redis.call('SET', KEYS[3], ARGV[1], 'NX', 'PX', ARGV[2]) and redis.call('GET', KEYS[3]) ~= ARGV[1] then
  return false
end
redis.call('HSETNX', queue, 'born', now())
return {
  tonumber(redis.call('HGET', queue, 'born')),
  is_built(KEYS[2]) and tonumber(redis.call('HGET', KEYS[2], 'changes')) or -1,
  tonumber(redis.call('HGET', queue, 'waiting:' .. ARGV[3]) or 0),
}
