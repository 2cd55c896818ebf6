-- A shard's queue. Purchases that need the same added branches share a route, and only they share a batch,
-- so a branch that is down holds up nobody else. The route of the others is the empty text.
--
-- An entry is purchases that were admitted together. It is a member of `waiting`:
--
--   <route> <turn> <at> <purchases> <bytes> <sale> <lots as JSON>
--
-- Members sort as text, so each route's entries are in order of turn. An entry's turn is its size added to the
-- turn of its sale's last entry, or of the route's first. Sales therefore share a route byte for byte.
-- The sales that have no backlog share entries, which name no sale, and take their turns as if they were one.
--
-- The shard's hash counts `purchases` in all, and for each route `purchases:`, the `bytes:` that wait, and the
-- batches that are `open:` and set `aside:`. It has `turn:<route> <sale>` for each sale with entries.

---@class Batch
---@field route string
---@field purchases integer
---@field at integer when its first purchase was admitted
---@field owner? string the settler that has claimed it
---@field next? string the gid of a batch that waits for this one
---@field progress {state: string?, aside: boolean?, trouble: string?} the rest is Progress in batch.go

---@param route string
---@param turn integer
---@param at integer
---@param purchases integer
---@param bytes integer of the purchases, without the terms
---@param sale string
---@param lots string
---@return string
local function encode_entry(route, turn, at, purchases, bytes, sale, lots)
  return string.format('%s %016d %d %d %d ', route, turn, at, purchases, bytes) .. sale .. ' ' .. lots
end

---@param entry string
---@return {route: string, turn: integer, at: integer, purchases: integer, bytes: integer, sale: string, lots_from: integer}
local function decode_entry(entry)
  local route, turn, at, purchases, bytes, sale, lots_from = string.match(entry, '^(%S*) (%d+) (%d+) (%d+) (%d+) (%S*) ()')
  return {
    route = route, turn = tonumber(turn), at = tonumber(at), purchases = tonumber(purchases), bytes = tonumber(bytes),
    sale = sale, lots_from = lots_from,
  }
end

---@param route string
---@param offset integer
---@param limit integer
---@return string[]
local function entries_of(route, offset, limit)
  return redis.call('ZRANGEBYLEX', WAITING, '[' .. route .. ' ', '(' .. route .. '!', 'LIMIT', offset, limit)
end

---@param route string
---@param sale string
---@return string
local function turn_field(route, sale)
  return 'turn:' .. route .. ' ' .. sale
end

---@param shard Hash
---@param route string
---@param purchases integer
local function count_purchases(shard, route, purchases)
  add(shard, 'purchases', purchases)
  add(shard, 'purchases:' .. route, purchases)
end

---@param shard Hash
---@param batch Batch
---@param sign 1|-1
local function count_batch(shard, batch, sign)
  add(shard, 'open:' .. batch.route, sign)
  if batch.progress.aside then add(shard, 'aside:' .. batch.route, sign) end
end

---@param gid string
---@return Batch?
local function read_batch(gid)
  local record = redis.call('HGET', BATCHES, gid)
  return record and cjson.decode(record) or nil
end

---@param gid string
---@param batch Batch
---@param due integer when any settler may take it
local function write_batch(gid, batch, due)
  redis.call('HSET', BATCHES, gid, cjson.encode(batch))
  if batch.progress.state == 'parked' then
    redis.call('ZREM', DUE, gid)
  else
    redis.call('ZADD', DUE, due, gid)
  end
end

---@param gid string
---@return string[] reply the gid, the record and the purchases
local function whole_batch(gid)
  return { gid, redis.call('HGET', BATCHES, gid), redis.call('HGET', PAYLOADS, gid) or '[]' }
end
