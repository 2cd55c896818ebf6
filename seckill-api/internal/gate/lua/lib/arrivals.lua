-- The entries that one admission adds to the queue, and what they do to the shard's counters. queue.lua describes both.

---@class Arrivals
---@field routes table<string, Route>
---@field entries string[] the arguments of ZADD

---@class Route
---@field name string
---@field first_turn integer
---@field purchases integer with those that have just arrived, as in bytes
---@field bytes integer
---@field arrived integer
---@field lines table<string, Line> by sale

---@class Line a sale's entries in a route
---@field route Route
---@field sale string
---@field last_turn integer the turn after which its next entry comes
---@field has_grown boolean

---@return Arrivals
local function new_arrivals()
  return { routes = {}, entries = {} }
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

---@param arrivals Arrivals
---@param name string the route's
---@param sale string
---@return Line
local function line_of(arrivals, name, sale)
  local route = arrivals.routes[name] or read_route(name)
  local line = route.lines[sale] or {
    route = route, sale = sale, has_grown = false,
    last_turn = math.max(route.first_turn, tonumber(redis.call('HGET', SHARD, turn_field(name, sale))) or 0),
  }
  arrivals.routes[name], route.lines[sale] = route, line
  return line
end

---@param arrivals Arrivals
---@param line Line
---@param terms string
---@param purchases string[]
---@param entry_size integer
local function join_line(arrivals, line, terms, purchases, entry_size)
  local entries, route = arrivals.entries, line.route
  for first = 1, #purchases, entry_size do
    local last = math.min(first + entry_size - 1, #purchases)
    local list = table.concat(purchases, ',', first, last)
    line.last_turn, route.bytes = line.last_turn + #list, route.bytes + #list
    entries[#entries + 1] = '0'
    entries[#entries + 1] = encode_entry(route.name, line.last_turn, NOW, last - first + 1, #list, line.sale,
      '{"terms":' .. terms .. ',"at":' .. NOW_TEXT .. ',"purchases":[' .. list .. ']}')
  end
  line.has_grown, route.purchases, route.arrived = true, route.purchases + #purchases, route.arrived + #purchases
end

---@param arrivals Arrivals
local function save_counters(arrivals)
  local arrived = 0
  for name, route in pairs(arrivals.routes) do
    local written = { 'purchases:' .. name, digits(route.purchases), 'bytes:' .. name, digits(route.bytes) }
    for sale, line in pairs(route.lines) do
      if line.has_grown then written[#written + 1], written[#written + 2] = turn_field(name, sale), digits(line.last_turn) end
    end
    if route.arrived > 0 then redis.call('HSET', SHARD, unpack(written)) end
    arrived = arrived + route.arrived
  end
  redis.call('HSET', SHARD, 'purchases', digits((tonumber(redis.call('HGET', SHARD, 'purchases')) or 0) + arrived))
end
