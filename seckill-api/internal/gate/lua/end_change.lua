-- Ends what begin_change.lua began. ARGV after the first: its token.
local gate = KEYS[FIRST_GATE]
if redis.call('HGET', gate, 'change') ~= ARGV[2] then return 0 end
return redis.call('HDEL', gate, 'change', 'change_until', 'change_variant', 'withheld')
