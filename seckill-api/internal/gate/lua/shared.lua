-- Put in front of every script. KEYS[1] is always the shard's queue.
--
-- The queue is a hash:
--   born             when Redis created it. A gate with another value belongs to lost data.
--   tail, head       the number of the last entry, and of the last one sealed into a batch
--   e<number>        an entry: "<purchases>:<their bytes> <lots as JSON>". It stays until its batch is settled.
--   waiting          purchases in entries; waiting:<sale> and ordered:<sale> count by sale
--
-- A sale's gate is a hash of its terms (see termsOf in update.go), and:
--   taken            units out of the sale's total
--   changes          rises with every write, so that a rebuild can tell that it is out of date
--   b<buyer>         "<units>|<id of the latest purchase>"
--   p<id><buyer>     "<units>|<quantity>|<hash>|<at>|<previous id>|<entry>|<verdict>"
-- Without a verdict, a purchase is queued while its entry exists and ordered after that.
-- So settling a batch writes to the gate only for purchases that failed.

local queue = KEYS[1]
local ID_LENGTH = 24

---@return integer milliseconds by Redis's clock, which every API instance shares
local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

---@param buyer string
---@return string
local function field_of_buyer(buyer)
  return (buyer == 'orn' and 'B' or 'b') .. buyer
end

---@param gate string
---@return boolean
local function is_built(gate)
  local born = redis.call('HGET', gate, 'born')
  return born and born == redis.call('HGET', queue, 'born')
end

---@param number integer
---@return string lots
---@return integer purchases
---@return integer bytes of the purchases, without their lots' terms
local function read_entry(number)
  local entry = redis.call('HGET', queue, 'e' .. number)
  local _, last, purchases, bytes = string.find(entry, '^(%d+):(%d+) ')
  return string.sub(entry, last + 1), tonumber(purchases), tonumber(bytes)
end

---@param batch {first: integer, last: integer}
---@return string lots as a JSON array
local function members(batch)
  local entries = {}
  for number = batch.first, batch.last do entries[#entries + 1] = read_entry(number) end
  return '[' .. table.concat(entries, ',') .. ']'
end

---Fills in the verdict of a purchase that has none.
---@param record string
---@return string
local function with_verdict(record)
  local entry = string.match(record, '|(%d+)|$')
  if not entry then return record end
  return record .. (redis.call('HEXISTS', queue, 'e' .. entry) == 1 and 'queued' or 'ordered')
end

---Takes a purchase's units off its buyer's count, once.
---@param gate string
---@param field string the purchase's
---@param verdict? string
---@return integer units what the purchase still had
local function free(gate, field, verdict)
  local record = redis.call('HGET', gate, field)
  if not record then return 0 end
  local units, middle, old_verdict = string.match(record, '^(%d+)(|.*|)(.*)$')
  local buyer = field_of_buyer(string.sub(field, 2 + ID_LENGTH))
  local count, latest = string.match(redis.call('HGET', gate, buyer) or '0|', '^(%d+)|(.*)$')
  redis.call('HSET', gate,
    field, '0' .. middle .. (verdict or old_verdict),
    buyer, math.max(count - units, 0) .. '|' .. latest)
  return tonumber(units)
end

---@param gate string
---@param units integer
local function put_back(gate, units)
  redis.call('HINCRBY', gate, 'taken', 0 - units)
  redis.call('HINCRBY', gate, 'changes', 1)
end

