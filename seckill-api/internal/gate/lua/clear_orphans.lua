-- Clears a gate's mark for half-done transactions, unless a later rebuild has set it again. ARGV after the first: the mark.
local gate = KEYS[FIRST_GATE]
return redis.call('HGET', gate, 'orphans') == ARGV[2] and redis.call('HDEL', gate, 'orphans') or 0
