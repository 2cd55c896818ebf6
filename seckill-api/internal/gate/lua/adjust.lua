-- Corrects the units that a gate counts as taken, unless another has done so since the caller measured them.
-- ARGV after the first: the gate's generation at that time, then each variant and the units to add. Returns 1 if it did.
local gate = open_gate(KEYS[FIRST_GATE])
if not is_ready(gate) or is_locked(gate) or number(gate, 'generation') ~= tonumber(ARGV[2]) then return 0 end
for i = 3, #ARGV, 2 do add(gate, 'taken:' .. ARGV[i], tonumber(ARGV[i + 1])) end
add(gate, 'generation', 1)
write_even_if_full()
save_gate(gate)
return 1
