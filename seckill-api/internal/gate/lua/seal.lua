-- Hands out a batch: one that is due if there is one, or else whatever is waiting in the next route, however little.
-- A batch is stored under its gid before DTM hears of it.
-- ARGV after the first: a new gid, the lease, the most purchases and bytes in a batch, and the most batches that a route
-- may have under way, and open in all.
-- Returns nil, or the gid, the record, the purchases, 'new' or '', and 'more' or ''.
local new_gid, lease = ARGV[2], tonumber(ARGV[3])
local max_purchases, max_bytes, max_under_way, max_open = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local ENTRIES_PER_READ = 64
-- The settler adds each purchase's time of admission, and a comma.
local BYTES_ADDED = 11
-- Besides its terms and its purchases, a lot has a time and some punctuation.
local BYTES_OF_LOT = 36
if not EPOCH then return false end
write_even_if_full()

-- The new gid has a batch already if this very call was sent twice.
local gid = redis.call('HEXISTS', BATCHES, new_gid) == 1 and new_gid or redis.call('ZRANGEBYSCORE', DUE, '-inf', NOW, 'LIMIT', 0, 1)[1]
if gid then
  local batch = read_batch(gid)
  if not batch then return redis.call('ZREM', DUE, gid) and false end
  batch.owner = nil
  write_batch(gid, batch, NOW + lease)
  local reply = whole_batch(gid)
  reply[4], reply[5] = '', 'more'
  return reply
end

local shard = open_hash(SHARD)

---Routes take turns.
---@return string? route
local function next_route()
  local route, seen = get(shard, 'last_route') or '', {}
  while true do
    local entry = redis.call('ZRANGEBYLEX', WAITING, '(' .. route .. '!', '+', 'LIMIT', 0, 1)[1] or redis.call('ZRANGE', WAITING, 0, 0)[1]
    if not entry then return nil end
    route = decode_entry(entry).route
    if seen[route] then return nil end
    seen[route] = true
    local open = number(shard, 'open:' .. route)
    if open < max_open and open - number(shard, 'aside:' .. route) < max_under_way then return route end
  end
end

---Counters of an empty queue are zero. Any other value is left from damage, and would use up the queue's room for good.
local function reset_counters()
  if number(shard, 'purchases') == 0 or redis.call('EXISTS', WAITING, BATCHES) > 0 then return end
  for _, field in ipairs(redis.call('HKEYS', SHARD)) do
    if field ~= 'epoch' and field ~= 'surveyed' then redis.call('HDEL', SHARD, field) end
  end
end

local route = next_route()
if not route then return reset_counters() or false end

local batch = { route = route, purchases = 0, at = NOW, progress = {} }
local lots, bytes, last_entry, turn_fields, last_turns, has_terms = {}, 0, nil, {}, {}, {}

---Lots with the same terms are merged before they are sent, so the terms of each sale or variant count once.
---@param text string an entry
---@param from integer where its lots start
---@return integer bytes of the terms that the batch does not have yet
local function add_terms(text, from)
  local size = 0
  while from do
    local last = string.find(text, '},"at":', from, true)
    if not last then break end
    local terms = string.sub(text, from, last)
    if not has_terms[terms] then has_terms[terms], size = true, size + #terms + BYTES_OF_LOT end
    from = string.find(text, '{"terms":{', last, true) -- A buyer's text cannot have this, since its quotes are escaped.
  end
  return size
end

---@param text string
---@return boolean taken
local function take(text)
  local entry = decode_entry(text)
  local field = turn_field(route, entry.sale)
  local size = add_terms(text, entry.lots_from) + entry.bytes + BYTES_ADDED * entry.purchases
  if last_entry and (batch.purchases + entry.purchases > max_purchases or bytes + size > max_bytes) then return false end
  if not last_turns[field] then turn_fields[#turn_fields + 1] = field end
  last_turns[field], last_entry, lots[#lots + 1], bytes = entry.turn, text, string.sub(text, entry.lots_from), bytes + size
  batch.purchases, batch.at = batch.purchases + entry.purchases, math.min(batch.at, entry.at)
  add(shard, 'bytes:' .. route, -entry.bytes)
  return true
end

-- The reads grow, because an entry may be as large as a batch or as small as one purchase.
local limit, has_room = 2, true
while has_room do
  local entries = entries_of(route, #lots, limit)
  for _, entry in ipairs(entries) do has_room = has_room and take(entry) end
  has_room, limit = has_room and #entries == limit, math.min(4 * limit, ENTRIES_PER_READ)
end

load(shard, turn_fields)
for _, field in ipairs(turn_fields) do
  if number(shard, field) <= last_turns[field] then set(shard, field, false) end
end
set(shard, 'last_route', route)
count_batch(shard, batch, 1)
local payload = '[' .. table.concat(lots, ',') .. ']'

redis.call('ZREMRANGEBYLEX', WAITING, '[' .. route .. ' ', '[' .. last_entry)
redis.call('HSET', PAYLOADS, new_gid, payload)
write_batch(new_gid, batch, NOW + lease)
save(shard)
return { new_gid, cjson.encode(batch), payload, 'new', redis.call('EXISTS', WAITING) == 1 and 'more' or '' }
