-- Gives a gate the sale's terms, and takes back the units that purchases have given up. Both can be repeated.
-- ARGV after the first: the version seen before or '', the terms, then each purchase's field and the units that it keeps.
-- Returns the time, or nil if the caller must come again.
local gate = open_gate(KEYS[FIRST_GATE])
-- A rebuild that has yet to start will read all this from the database.
if not exists(gate) then return NOW end

local has_terms, returns = take_terms(gate, 3, ARGV[2] ~= '' and ARGV[2] or nil)
local fields = {}
for i = returns, #ARGV, 2 do fields[#fields + 1] = ARGV[i] end
load(gate, fields)
local has_all = true
for i = returns, #ARGV, 2 do
  local status, units, request, reason, variant = decode_purchase(get(gate, ARGV[i]))
  has_all = has_all and status
  if status and tonumber(ARGV[i + 1]) < tonumber(units) then
    put_purchase(gate, ARGV[i], encode_purchase(status, ARGV[i + 1], request, reason, variant))
  end
end
save_gate_and_terms(gate)

-- A rebuild that is under way may be about to write what its snapshot saw before this.
if is_ready(gate) then return has_terms and NOW end
return (not is_locked(gate) or has_terms and has_all) and NOW
