-- Removes a purchase that a rebuild found half done, and that has since been rolled back.
-- KEYS: queue, gate. ARGV: its field.
local gate, field = KEYS[2], ARGV[1]
if is_built(gate) and string.match(redis.call('HGET', gate, field) or '', '|unknown$') then
  put_back(gate, free(gate, field))
  redis.call('HDEL', gate, field)
end
return 1
