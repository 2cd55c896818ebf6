-- Hands out a batch: an abandoned one if there is one, or else whatever is waiting, however little.
-- A batch is a run of entries, recorded under its gid before DTM hears of it.
-- KEYS: queue, batches. ARGV: a new gid, the most purchases, bytes and open batches, the lease.
-- Returns nil, or the gid, 'adopted' or 'new', 'repair' or '', 'more' or '', and the lots as JSON.
local batches, new_gid = KEYS[2], ARGV[1]
local max_purchases, max_bytes, max_open = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local time = now()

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
      return { gid, 'adopted', batch.repair and 'repair' or '', 'more', members(batch) }
    end
    open = open + 1
  end
end
if head == tail or open >= max_open then return false end

-- Lots with the same terms are merged before they are sent, so terms count only up to a point.
-- If a batch of very many sales is too large all the same, the settler halves it.
local MAX_TERMS_BYTES = 10000
local entries, purchases, bytes, terms_bytes, last = {}, 0, 0, 0, head
while last < tail do
  local lots, count, size = read_entry(last + 1)
  purchases, bytes, terms_bytes = purchases + count, bytes + size, math.min(terms_bytes + #lots + 1 - size, MAX_TERMS_BYTES)
  if last > head and (purchases > max_purchases or bytes + terms_bytes > max_bytes) then break end
  last, entries[#entries + 1] = last + 1, lots
end
redis.call('HSET', queue, 'head', last)
lease(new_gid, { first = head + 1, last = last, born = born })
return { new_gid, 'new', '', last < tail and 'more' or '', '[' .. table.concat(entries, ',') .. ']' }
