-- Hands out a batch: an abandoned one if there is one, or else whatever is waiting, however little.
-- A batch is a run of entries, recorded under its gid before DTM hears of it.
-- KEYS: queue, batches. ARGV: a new gid, the most purchases, bytes and open batches, the lease.
-- Returns nil, or the gid, 'adopted' or 'new', 'repair' or '', 'more' or '', and the lots as JSON.
local batches, new_gid = KEYS[2], ARGV[1]
local max_purchases, max_bytes, max_open = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local time = now()

---@param number integer
---@return integer count
---@return string lots
local function read_entry(number)
  local entry = redis.call('HGET', queue, 'e' .. number)
  local space = string.find(entry, ' ', 1, true)
  return tonumber(string.sub(entry, 1, space - 1)), string.sub(entry, space + 1)
end

---@param gid string
---@param batch {first: integer, last: integer, born: string, deadline: integer?, owner: string?, parked: string?, repair: boolean?}
local function lease(gid, batch)
  batch.deadline, batch.owner = time + ARGV[5], nil
  redis.call('HSET', batches, gid, cjson.encode(batch))
end

local born, head, tail = unpack(redis.call('HMGET', queue, 'born', 'head', 'tail'))
head, tail = tonumber(head or 0), tonumber(tail or 0)

local open, all = 0, redis.call('HGETALL', batches)
for i = 1, #all, 2 do
  local gid, batch = all[i], cjson.decode(all[i + 1])
  if batch.born ~= born then
    redis.call('HDEL', batches, gid) -- its entries were lost with the queue
  elseif not batch.parked then
    if batch.deadline < time or gid == new_gid then -- the second: this very call, sent again
      lease(gid, batch)
      local entries = {}
      for number = batch.first, batch.last do entries[#entries + 1] = select(2, read_entry(number)) end
      return { gid, 'adopted', batch.repair and 'repair' or '', 'more', '[' .. table.concat(entries, ',') .. ']' }
    end
    open = open + 1
  end
end
if head == tail or open >= max_open then return false end

local entries, purchases, bytes, last = {}, 0, 0, head
while last < tail do
  local count, lots = read_entry(last + 1)
  purchases, bytes = purchases + count, bytes + #lots + 1
  if last > head and (purchases > max_purchases or bytes > max_bytes) then break end
  last, entries[#entries + 1] = last + 1, lots
end
redis.call('HSET', queue, 'head', last)
lease(new_gid, { first = head + 1, last = last, born = born })
return { new_gid, 'new', '', last < tail and 'more' or '', '[' .. table.concat(entries, ',') .. ']' }
