-- Changes the units that a gate offers. KEYS: the gate. ARGV: the units to count as taken, which may be below zero.
if redis.call('HEXISTS', KEYS[1], 'taken') == 0 then return 0 end
return redis.call('HINCRBY', KEYS[1], 'taken', ARGV[1])
