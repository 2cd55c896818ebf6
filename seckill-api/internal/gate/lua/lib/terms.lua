---Gives a gate a sale's terms, unless it has later ones.
---@param gate Hash
---@param from integer where the terms start in ARGV: the sale, its version and epoch, how many values follow, and those
---@param seen_version? string the version that the gate had before the sale's row was read. With it, the row is
---taken even if it is no later, as after damage to the gate or a restore of the database.
---@return boolean has whether the gate now has these terms or later ones
---@return integer next where ARGV goes on
local function take_terms(gate, from, seen_version)
  local sale, version, epoch, last = ARGV[from], tonumber(ARGV[from + 1]), tonumber(ARGV[from + 2]), from + 3 + ARGV[from + 3]
  local current = number(gate, 'version')
  local is_due = version > current or seen_version and (version == current or tonumber(seen_version) == current)
  -- The stock database would refuse every purchase that carried an earlier epoch.
  if not is_due or epoch < tonumber(EPOCH) then return not is_due, last + 1 end
  for _, variant in ipairs(cjson.decode(get(gate, 'variants') or '[]')) do set(gate, 'total:' .. variant, false) end
  for i = from + 4, last, 2 do set(gate, ARGV[i], ARGV[i + 1]) end
  set(gate, 'touched', NOW)
  gate.has_new_terms_of = sale
  return true, last + 1
end

---Saves a gate. One with new terms may have been reopened, so the reconciler must look at it again.
---@param gate Hash
local function save_gate_and_terms(gate)
  write_even_if_full()
  save_gate(gate)
  if gate.has_new_terms_of then
    redis.call('PERSIST', gate.key)
    redis.call('ZADD', LIVE, 0, gate.has_new_terms_of)
  end
end
