-- Gives a rebuild's lock a new life. ARGV after the first: its token and the life. A life of 0 gives the rebuild up, and
-- leaves the gate in doubt. Returns 0 if the lock is another's.
local key = KEYS[FIRST_GATE]
if redis.call('HGET', key, 'lock') ~= ARGV[2] then return 0 end
write_even_if_full()
redis.call('HSET', key, 'lock_until', NOW + ARGV[3])
if ARGV[3] == '0' then redis.call('HSET', key, 'doubted', 1) end
return 1
