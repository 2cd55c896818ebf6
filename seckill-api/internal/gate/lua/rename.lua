-- Moves some of a buyer's records to a pseudonym. ARGV after the first: the fields of the buyer and of the pseudonym, then the ids.
-- Returns 0 while a rebuild is under way, whose snapshot may have the old name.
local gate, from, to = open_gate(KEYS[FIRST_GATE]), ARGV[2], ARGV[3]
if not exists(gate) then return 1 end
if is_locked(gate) then return 0 end
for i = 4, #ARGV do
  local record = get(gate, purchase_field(ARGV[i], from))
  if record then
    put_purchase(gate, purchase_field(ARGV[i], from), false)
    if not get(gate, purchase_field(ARGV[i], to)) then put_purchase(gate, purchase_field(ARGV[i], to), record) end
  end
end
if decode_buyer(get(gate, from)) == 0 then set(gate, from, false) end
write_even_if_full()
save_gate(gate)
return 1
