-- Compares buyers' counts with the records of their purchases: those that the caller names, and those admitted since it looked.
-- ARGV after the first: 1 to correct the counts, the time at which the caller looked, then for each buyer their field, a number
-- of ids, and those ids. Returns the field, the count and the right count of each that differs.
local gate, wrong, argument = open_gate(KEYS[FIRST_GATE]), {}, 4
while exists(gate) and argument <= #ARGV do
  local buyer_field, last = ARGV[argument], argument + 1 + ARGV[argument + 1]
  local ids, fields, right = {}, {}, 0
  for i = argument + 2, last do ids[ARGV[i]] = true end
  for id in purchases_since(gate, buyer_field, tonumber(ARGV[3])) do ids[id] = true end
  for id in pairs(ids) do fields[#fields + 1] = purchase_field(id, buyer_field) end
  load(gate, fields)
  for _, field in ipairs(fields) do right = right + (select(2, decode_purchase(gate.values[field])) or 0) end
  local has, latest = decode_buyer(get(gate, buyer_field))
  if has ~= right then
    wrong[#wrong + 1] = { buyer_field, tostring(has), tostring(right) }
    set(gate, buyer_field, encode_buyer(right, latest))
  end
  argument = last + 1
end
if ARGV[2] == '1' and #wrong > 0 then
  write_even_if_full()
  save_gate(gate)
end
return wrong
