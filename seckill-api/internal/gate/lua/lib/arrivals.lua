-- The entries that one admission adds to the queue, and what they do to the shard's counters. queue.lua describes both.

-- A sale with fewer bytes queued than this has no backlog that could hold up the others.
local SMALL_BACKLOG = 4096
-- An entry is closed before a lot would take it past this, so that several fit a batch.
local ENTRY_BYTES = 16000

---@class Arrivals
---@field routes table<string, Route>
---@field entry_size integer the most purchases in an entry
---@field entries string[] the arguments of ZADD

---@class Route
---@field name string
---@field first_turn integer
---@field purchases integer with those that have just arrived, as in bytes
---@field bytes integer
---@field arrived integer
---@field lines table<string, Line> by sale

---@class Line the entries of a route that name one sale, or that name none
---@field route Route
---@field sale string
---@field last_turn integer with the lots of the open entry
---@field lots string[] of the open entry, like the three counts
---@field purchases integer
---@field bytes integer
---@field length integer

---@param entry_size integer
---@return Arrivals
local function new_arrivals(entry_size)
  return { routes = {}, entry_size = entry_size, entries = {} }
end

---@param name string
---@return Route
local function read_route(name)
  local first, counters = entries_of(name, 0, 1)[1], redis.call('HMGET', SHARD, 'purchases:' .. name, 'bytes:' .. name)
  return {
    name = name, first_turn = first and decode_entry(first).turn or 0,
    purchases = tonumber(counters[1]) or 0, bytes = tonumber(counters[2]) or 0, arrived = 0, lines = {},
  }
end

---Returns the line that a sale's next purchases join.
---@param arrivals Arrivals
---@param name string the route's
---@param sale string
---@param queued number about how many bytes the sale will have queued with them
---@return Line line
---@return integer backlog the bytes that the sale has waiting, or 0 if they are few
local function line_of(arrivals, name, sale, queued)
  if queued < SMALL_BACKLOG then sale = '' end
  local route = arrivals.routes[name] or read_route(name)
  local line = route.lines[sale] or {
    route = route, sale = sale, lots = {}, purchases = 0, bytes = 0, length = 0,
    last_turn = math.max(route.first_turn, tonumber(redis.call('HGET', SHARD, turn_field(name, sale))) or 0),
  }
  arrivals.routes[name], route.lines[sale] = route, line
  return line, sale == '' and 0 or line.last_turn - route.first_turn
end

---@param arrivals Arrivals
---@param line Line
local function close_entry(arrivals, line)
  if line.purchases == 0 then return end
  local entries = arrivals.entries
  entries[#entries + 1] = '0'
  entries[#entries + 1] = encode_entry(line.route.name, line.last_turn, NOW, line.purchases, line.bytes, line.sale, table.concat(line.lots, ','))
  line.lots, line.purchases, line.bytes, line.length = {}, 0, 0, 0
end

---@param arrivals Arrivals
---@param line Line
---@param terms string
---@param purchases string[]
local function join_line(arrivals, line, terms, purchases)
  local route, entry_size = line.route, arrivals.entry_size
  for first = 1, #purchases, entry_size do
    local count = math.min(entry_size, #purchases - first + 1)
    local list = count == 1 and purchases[first] or table.concat(purchases, ',', first, first + count - 1)
    local lot = '{"terms":' .. terms .. ',"at":' .. NOW_TEXT .. ',"purchases":[' .. list .. ']}'
    if line.purchases + count > entry_size or line.length + #lot > ENTRY_BYTES then close_entry(arrivals, line) end
    line.lots[#line.lots + 1], line.purchases, line.length = lot, line.purchases + count, line.length + #lot
    line.last_turn, line.bytes, route.bytes = line.last_turn + #list, line.bytes + #list, route.bytes + #list
  end
  route.purchases, route.arrived = route.purchases + #purchases, route.arrived + #purchases
end

---Closes the open entries.
---@param arrivals Arrivals
---@return string[] counters the shard's new fields and values, none if nothing has arrived
local function close_all(arrivals)
  local counters, arrived = {}, 0
  local function write(field, value) counters[#counters + 1], counters[#counters + 2] = field, digits(value) end
  for name, route in pairs(arrivals.routes) do
    for sale, line in pairs(route.lines) do
      if line.purchases > 0 then write(turn_field(name, sale), line.last_turn) end
      close_entry(arrivals, line)
    end
    if route.arrived > 0 then
      write('purchases:' .. name, route.purchases)
      write('bytes:' .. name, route.bytes)
      arrived = arrived + route.arrived
    end
  end
  if arrived > 0 then write('purchases', (tonumber(redis.call('HGET', SHARD, 'purchases')) or 0) + arrived) end
  return counters
end
