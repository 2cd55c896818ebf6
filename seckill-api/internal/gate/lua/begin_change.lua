-- Keeps purchases from being admitted that an operator's change would then make fail. It lapses if the caller dies.
-- ARGV after the first: a token, the life, the variant, and the units to withhold, or 'all' for a change that needs an
-- unused sale. Returns nil if the gate is not ready, -1 if another change is under way, or else the units that were free;
-- for 'all' that is 1 if the sale is unused, and 0 if not.
local token, life, variant, units = unpack(ARGV, 2)
local gate = open_gate(KEYS[FIRST_GATE])
if not is_ready(gate) then return false end
if number(gate, 'change_until') > NOW and get(gate, 'change') ~= token then return -1 end

local free, needed = math.max(number(gate, 'total:' .. variant) - number(gate, 'taken:' .. variant), 0), tonumber(units)
if units == 'all' then
  free, needed = number(gate, 'queued') + number(gate, 'ordered') == 0 and 1 or 0, 1
end
if free >= needed then
  write_even_if_full()
  redis.call('HSET', gate.key, 'change', token, 'change_until', NOW + life, 'change_variant', variant, 'withheld', units)
end
return free
