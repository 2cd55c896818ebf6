-- Changes a gate's count of taken units. A sale that has no gate is left without one.
-- KEYS: the gate. ARGV: the units to add, which may be below zero.
if redis.call('HEXISTS', KEYS[1], 'taken:') == 0 then return 0 end
return redis.call('HINCRBY', KEYS[1], 'taken:', ARGV[1])
