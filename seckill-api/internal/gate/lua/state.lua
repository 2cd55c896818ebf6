-- Reads how the gates of a shard stand. KEYS: queue, then the gates. ARGV: their sales.
-- Returns the time, and for each gate an empty list if it is not built.
local states = {}
for k = 2, #KEYS do
  local state = {}
  if is_built(KEYS[k]) then
    state = redis.call('HMGET', KEYS[k], 'sale', 'taken', 'changes', 'suspect', 'unverified')
    state[6], state[7] = unpack(redis.call('HMGET', queue, 'waiting:' .. ARGV[k - 1], 'ordered:' .. ARGV[k - 1]))
  end
  states[k - 1] = state
end
return { now(), states }
