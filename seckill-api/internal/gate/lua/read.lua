-- Reads a purchase. ARGV after the first: its field. Returns its record or '', or nil if the gate is not ready.
local gate = open_gate(KEYS[FIRST_GATE])
return is_ready(gate) and (get(gate, ARGV[2]) or '')
