-- Gives a gate the sale's terms, if they are newer, and the units of purchases that have come back.
-- Both can be repeated. KEYS: queue, gate, lock.
-- ARGV: the version, the length of the terms, the terms as fields and values, the purchases' fields.
local gate, returns = KEYS[2], 3 + ARGV[2]
if not is_built(gate) then
  -- A rebuild that has yet to start will read all this from the database. One under way may have missed it.
  return 1 - redis.call('EXISTS', KEYS[3])
end
if tonumber(ARGV[1]) > tonumber(redis.call('HGET', gate, 'version')) then
  redis.call('HSET', gate, unpack(ARGV, 3, returns - 1))
end
local units = 0
for i = returns, #ARGV do units = units + free(gate, ARGV[i]) end
put_back(gate, units)
return 1
