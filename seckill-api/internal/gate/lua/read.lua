-- Reads a purchase. KEYS: queue, gate. ARGV: its field. Returns its record, '' if it has none, or nil without a gate.
if not is_built(KEYS[2]) then return false end
return with_verdict(redis.call('HGET', KEYS[2], ARGV[1]) or '')
