-- Creates the shard if it is missing, and first moves the queue of format 1 into it, some entries at a time.
-- The two keys after the shard's own are that queue and its batches. Returns 1 once the shard is there.
--
-- The old queue is a hash: `born` is its epoch, e<number> is an entry "<purchases>:<bytes> <lots>", `tail` is the number
-- of the last entry, and `head` that of the last one in a batch. A batch is JSON with its `first` and `last` entry.
local OLD_QUEUE, OLD_BATCHES = KEYS[FIRST_GATE], KEYS[FIRST_GATE + 1]
local ENTRIES_PER_CALL = 500
if EPOCH then return 1 end
write_even_if_full()

local shard, old = open_hash(SHARD), open_hash(OLD_QUEUE)
if not get(old, 'born') then -- Whatever is left of a shard that has lost its epoch cannot be counted on.
  redis.call('UNLINK', SHARD, WAITING, BATCHES, PAYLOADS, DUE)
end

---Reads an old entry, and deletes it.
---@param entry_number integer
---@return string? lots
---@return integer purchases
---@return integer bytes
---@return integer at
local function take_entry(entry_number)
  local purchases, bytes, lots = string.match(get(old, 'e' .. entry_number) or '', '^(%d+):(%d+) (.*)$')
  if not lots then return nil end
  set(old, 'e' .. entry_number, false)
  count_purchases(shard, '', tonumber(purchases))
  return lots, tonumber(purchases), tonumber(bytes), tonumber(string.match(lots, '"at":(%d+)'))
end

local records = redis.call('HGETALL', OLD_BATCHES)
for i = 1, #records, 2 do
  local gid, record = records[i], cjson.decode(records[i + 1])
  local batch, all = { route = '', purchases = 0, at = NOW, progress = {} }, {}
  for entry_number = record.first, record.born == get(old, 'born') and record.last or -1 do
    local lots, purchases, _, at = take_entry(entry_number)
    if lots then all[#all + 1], batch.purchases, batch.at = lots, batch.purchases + purchases, math.min(batch.at, at) end
  end
  if #all > 0 then
    count_batch(shard, batch, 1)
    redis.call('HSET', PAYLOADS, gid, '[' .. table.concat(all, ',') .. ']')
    write_batch(gid, batch, NOW)
  end
end
redis.call('UNLINK', OLD_BATCHES)

local last = math.min(number(old, 'tail'), number(old, 'head') + ENTRIES_PER_CALL)
for entry_number = number(old, 'head') + 1, last do
  local lots, purchases, bytes, at = take_entry(entry_number)
  if lots then
    add(shard, 'bytes:', bytes)
    redis.call('ZADD', WAITING, 0, encode_entry('', number(shard, 'bytes:'), at, purchases, bytes, '', lots))
  end
end

local is_done = last >= number(old, 'tail')
if is_done then
  set(shard, 'epoch', get(old, 'born') or NOW)
  redis.call('UNLINK', OLD_QUEUE)
else
  set(old, 'head', last)
  save(old)
end
save(shard)
return is_done and 1 or 0
