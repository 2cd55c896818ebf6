-- A sale's gate is one hash. It holds the records of record.lua, the terms that termsOf in terms.go lists, and:
--
--   epoch, master        the shard's epoch, and the Redis master under which the gate was last completed
--   queued, ordered, stranded   how many purchases have that status
--   taken:<variant>      the units of all its records, and of that the units of the queued ones in queued:<variant>
--   returned:<variant>   the units that have ever come back
--   queued_since         when `queued` last rose from zero
--   touched              when it last admitted a purchase or got new terms
--   changes, generation  rise with each write of a record, and with each rebuild or correction of `taken`
--   doubted, orphans     work that is left for the reconciler: a rebuild, and the ending of half-done transactions
--   lock, lock_until     the rebuild that is under way
--   change, change_until, change_variant, withheld   the operator's change that is under way; see begin_change.lua

-- An undecided purchase has its hold and nearly always its order, so it counts as ordered.
local COUNTER_OF = { [QUEUED] = 'queued', [ORDERED] = 'ordered', [UNDECIDED] = 'ordered', [STRANDED] = 'stranded' }
local READINESS = { 'epoch', 'master', 'limit', 'starts', 'ends' }

---@param key string
---@param fields? string[] what to read at once; it must include READINESS
---@return Hash
local function open_gate(key, fields)
  local gate = open_hash(key)
  load(gate, fields or READINESS)
  return gate
end

---A gate of another epoch belongs to data that Redis has lost.
---@param gate Hash
---@return boolean
local function exists(gate)
  return EPOCH and gate.values.epoch == EPOCH
end

---Only a ready gate may decide or answer anything. The arguments are its fields in READINESS.
---@param epoch string|false
---@param master string|false
---@param limit string|false
---@param starts string|false
---@param ends string|false
---@return boolean
local function can_decide(epoch, master, limit, starts, ends)
  return EPOCH and epoch == EPOCH and master == MASTER and limit and starts and ends and true
end

---@param gate Hash
---@return boolean
local function is_ready(gate)
  local values = gate.values
  return can_decide(values.epoch, values.master, values.limit, values.starts, values.ends)
end

---@param gate Hash
---@return boolean
local function is_locked(gate)
  return number(gate, 'lock_until') > NOW
end

---Keeps the gate's counters in step with purchases that go from one status and number of units to another.
---@param gate Hash
---@param variant string
---@param purchases integer
---@param old_status string?
---@param old_units integer
---@param status string?
---@param units integer
local function count(gate, variant, purchases, old_status, old_units, status, units)
  if units ~= old_units then
    add(gate, 'taken:' .. variant, units - old_units)
    add(gate, 'returned:' .. variant, math.max(old_units - units, 0))
  end
  add(gate, 'queued:' .. variant, (status == QUEUED and units or 0) - (old_status == QUEUED and old_units or 0))
  if status == old_status then return end
  if status == QUEUED and number(gate, 'queued') <= 0 then set(gate, 'queued_since', NOW) end
  if COUNTER_OF[old_status] then add(gate, COUNTER_OF[old_status], -purchases) end
  if COUNTER_OF[status] then add(gate, COUNTER_OF[status], purchases) end
end

---@param gate Hash
---@param field string a purchase's
---@param units integer
local function add_to_buyer(gate, field, units)
  if units == 0 then return end
  local _, buyer_field = split_field(field)
  local has, latest = decode_buyer(get(gate, buyer_field))
  set_once(gate, buyer_field, encode_buyer(math.max(has + units, 0), latest))
end

---Writes or deletes a purchase's record, and counts the difference.
---@param gate Hash
---@param field string
---@param record string|false
local function put_purchase(gate, field, record)
  local old_status, old_units, _, _, old_variant = decode_purchase(get(gate, field))
  local status, units, _, _, variant = decode_purchase(record)
  old_units, units = tonumber(old_units) or 0, tonumber(units) or 0
  if old_variant and variant and old_variant ~= variant then
    count(gate, old_variant, 1, old_status, old_units, nil, 0)
    count(gate, variant, 1, nil, 0, status, units)
  else
    count(gate, variant or old_variant or '', 1, old_status, old_units, status, units)
  end
  add_to_buyer(gate, field, units - old_units)
  set_once(gate, field, record)
end

---Yields a buyer's purchases from the latest back, as far as those admitted at `since`.
---@param gate Hash
---@param buyer_field string
---@param since integer
---@return fun(): string?, string? next the id and the record
local function purchases_since(gate, buyer_field, since)
  local _, id = decode_buyer(get(gate, buyer_field))
  local seen = { [''] = true }
  return function()
    if seen[id] then return nil end
    local this, record = id, get(gate, purchase_field(id, buyer_field))
    local status, _, request = decode_purchase(record)
    if not status then return nil end
    local _, at, previous = decode_request(request)
    if tonumber(at) < since then return nil end
    seen[id], id = true, previous
    return this, record
  end
end

---@param gate Hash
local function save_gate(gate)
  if #gate.changed == 0 then return end
  add(gate, 'changes', 1)
  save(gate)
end
