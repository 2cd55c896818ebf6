-- Takes a sale off the reconciler's list, and lets its gate expire. ARGV after the first: the sale, the gate's `changes`
-- as the caller saw them or '' for any, and when the gate is to go. Returns 0 if the gate is in use or has changed.
local gate = open_gate(KEYS[FIRST_GATE])
if exists(gate) and (number(gate, 'queued') > 0 or is_locked(gate) or ARGV[3] ~= '' and number(gate, 'changes') ~= tonumber(ARGV[3])) then
  return 0
end
write_even_if_full()
redis.call('ZREM', LIVE, ARGV[2])
if tonumber(ARGV[4]) > NOW then
  redis.call('PEXPIREAT', gate.key, ARGV[4])
else
  redis.call('UNLINK', gate.key) -- An expiry would free a large gate while every other client waits.
end
return 1
