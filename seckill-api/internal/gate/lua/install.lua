-- Puts a rebuilt gate in place, unless something has happened that its snapshot cannot know of.
-- KEYS: queue, gate, lock, draft. ARGV: the owner's token, born and changes as lock.lua gave them,
-- the draft's length, then the gate's own fields and values.
local gate, draft = KEYS[2], KEYS[4]
local changes, unverified = -1, false
if is_built(gate) then changes, unverified = unpack(redis.call('HMGET', gate, 'changes', 'unverified')) end
if redis.call('GET', KEYS[3]) ~= ARGV[1] or redis.call('HGET', queue, 'born') ~= ARGV[2]
  or tonumber(changes) ~= tonumber(ARGV[3]) or redis.call('HLEN', draft) ~= tonumber(ARGV[4]) then
  return 0
end
redis.call('HSET', draft, 'born', ARGV[2], 'changes', changes + 1, unpack(ARGV, 5))
if unverified then redis.call('HSET', draft, 'unverified', 1) end
redis.call('UNLINK', gate, KEYS[3])
redis.call('RENAME', draft, gate)
redis.call('PERSIST', gate)
return 1
