-- Replaces records, each only if it is still as the caller saw it.
-- ARGV after the first: the token of the rebuild or '', then each record's field, old value and new value, with '' for none.
-- Returns how many it replaced, or nil if the gate has gone or the lock is another's.
local gate = open_gate(KEYS[FIRST_GATE])
if not exists(gate) or ARGV[2] ~= '' and get(gate, 'lock') ~= ARGV[2] then return false end

local fields, replaced = {}, 0
for i = 3, #ARGV, 3 do
  fields[#fields + 1], fields[#fields + 2] = ARGV[i], select(2, split_field(ARGV[i]))
end
load(gate, fields)
for i = 3, #ARGV, 3 do
  local field, record = ARGV[i], ARGV[i + 2] ~= '' and ARGV[i + 2]
  if (gate.values[field] or '') == ARGV[i + 1] then
    local status, units, request, reason, variant = decode_purchase(record)
    if status == UNDECIDED and not gate.values.orphans then set(gate, 'orphans', NOW) end
    if status == QUEUED then -- The list of the buyer's queued purchases must reach it.
      local id, buyer_field = split_field(field)
      local has, latest = decode_buyer(gate.values[buyer_field])
      local quantity, at, _, hash = decode_request(request)
      record = encode_purchase(status, units, encode_request(quantity, at, latest, hash), reason, variant)
      set(gate, buyer_field, encode_buyer(has, id))
    end
    put_purchase(gate, field, record)
    if status == QUEUED then set(gate, 'queued_since', 0) end
    replaced = replaced + 1
  end
end
write_even_if_full()
save_gate(gate)
return replaced
