-- Lists a buyer's queued purchases. ARGV after the first: the buyer's field.
-- Returns ids and records in turn, or nil if the gate is not ready.
local gate = open_gate(KEYS[FIRST_GATE])
if not is_ready(gate) then return false end

-- A queued purchase that so many later ones have overtaken is stuck, and the stock database lists its hold.
local MAX_ENDED = 500
local found, ended = {}, 0
if number(gate, 'queued') == 0 then return found end
for id, record in purchases_since(gate, ARGV[2], number(gate, 'queued_since')) do
  if decode_purchase(record) == QUEUED then
    found[#found + 1], found[#found + 2] = id, record
  else
    ended = ended + 1
    if ended > MAX_ENDED then break end
  end
end
return found
