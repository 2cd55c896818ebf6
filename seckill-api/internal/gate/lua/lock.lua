-- Starts a rebuild. ARGV after the first: a token, the lock's life, the sale, and 1 to leave a ready gate alone.
-- Returns 'no_shard', 'ready' or 'locked'; or else 'empty' or 'existing', the time, the epoch, the master and the gate's version.
local token, life, sale, only_if_needed = unpack(ARGV, 2)
if not EPOCH then return { 'no_shard' } end
local key = KEYS[FIRST_GATE]
local gate = open_gate(key)
if only_if_needed == '1' and is_ready(gate) then return { 'ready' } end
if exists(gate) and is_locked(gate) and get(gate, 'lock') ~= token then return { 'locked' } end

write_even_if_full()
local found = exists(gate) and 'existing' or 'empty'
if found == 'empty' then redis.call('UNLINK', key) end
redis.call('HSET', key, 'epoch', EPOCH, 'lock', token, 'lock_until', NOW + life)
redis.call('HINCRBY', key, 'generation', 1)
redis.call('HDEL', key, 'doubted') -- A doubt that comes up from now on needs another rebuild.
redis.call('PERSIST', key)
redis.call('ZADD', LIVE, 0, sale)
return { found, tostring(NOW), EPOCH, MASTER, redis.call('HGET', key, 'version') or '0' }
