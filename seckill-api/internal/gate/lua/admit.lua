-- Decides a group of requests. Taking the units and queueing the purchase are one atomic step.
--
-- ARGV after the first: the most purchases and bytes in a route, and the most purchases in an entry. Then sections
-- of requests that ask for the same thing. Each has the place of its gate in KEYS, the sale, the variant, the
-- route, the price or '', the buyers' standing, the rules that gave it (see rules.go), the number of requests, each one's purchase and buyer fields, and each one's quantity,
-- hash and JSON.
-- The shard's copy of the blocked buyers (see block.lua) comes before the gates in KEYS.
-- Returns the time, the master, its replicas, and for each request 0 if it is admitted, a refusal below zero, or
-- the record of a replay.
local ADMITTED, NOT_READY, NOT_STARTED, ENDED, PAUSED, LIMIT_REACHED, SOLD_OUT, NOT_ENOUGH_STOCK, QUEUE_FULL,
  NO_SUCH_VARIANT, PRICE_CHANGED, CHANGING, STALE_RULES, NOT_ELIGIBLE, DRAW_ONLY =
  0, -1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11, -12, -13, -14

local max_purchases, max_bytes, entry_size = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local at = tostring(NOW)
local blocked = redis.call('HLEN', KEYS[FIRST_GATE]) > 1 and open_hash(KEYS[FIRST_GATE])

---@class Decision what the script would write and answer
---@field shard Hash
---@field gates table<string, Hash>
---@field first_turns table<string, integer>
---@field entries (string|integer)[] the arguments of ZADD
---@field replies (string|integer)[]

---A full route still has a little room for each sale that has next to nothing in it, so one sale cannot shut out the others.
---@param limit integer
---@param used integer by all sales
---@param own integer
---@return integer
local function room_within(limit, used, own)
  return math.max(limit - used, math.min(2 * limit - used, math.floor(limit / 16) - own))
end

---@param gate Hash
---@param variant string
---@param price string
---@param standing string
---@param rules string
---@return integer? refusal of every new purchase
local function refusal_by_terms(gate, variant, price, standing, rules)
  local values = gate.values
  if standing ~= 'winner' and rules ~= (values.rules or '') then return STALE_RULES end
  if standing == 'excluded' then return NOT_ELIGIBLE end
  if not values['total:' .. variant] then return NO_SUCH_VARIANT end
  if NOW >= number(gate, 'ends') then return ENDED end
  if values.undrawn == '1' and standing ~= 'winner' then return DRAW_ONLY end
  if values.paused == '1' then return PAUSED end
  if NOW < number(gate, standing == 'early' and 'early_starts' or 'starts') then return NOT_STARTED end
  if number(gate, 'change_until') > NOW and get(gate, 'withheld') == 'all' then return CHANGING end
  if price ~= '' and price ~= get(gate, 'price:' .. variant) then return PRICE_CHANGED end
end

---@param gate Hash
---@param variant string
---@param standing string
---@return integer
local function units_left(gate, variant, standing)
  local left = number(gate, 'total:' .. variant) - number(gate, 'taken:' .. variant)
  if number(gate, 'change_until') > NOW and get(gate, 'change_variant') == variant then left = left - number(gate, 'withheld') end
  -- Units that a waiting entry could use are kept for the draw's winners.
  local smallest_waiting = tonumber(gate.values['waiting:' .. variant]) or 0
  if smallest_waiting > 0 and left >= smallest_waiting and standing ~= 'winner' then return 0 end
  return left
end

---@param buyer_field string
---@return boolean
local function is_blocked(buyer_field)
  return get(blocked, redis.sha1hex(string.sub(buyer_field, 3))) ~= false
end

---@param decision Decision
---@param route string
---@param sale string
---@return integer last the turn after which the sale's next entry comes
---@return integer backlog the bytes that the sale has waiting
local function last_turn(decision, route, sale)
  if not decision.first_turns[route] then
    local first = entries_of(route, 0, 1)[1]
    decision.first_turns[route] = first and decode_entry(first).turn or 0
  end
  local last = math.max(decision.first_turns[route], number(decision.shard, turn_field(route, sale)))
  return last, last - decision.first_turns[route]
end

---@param decision Decision
---@param route string
---@param sale string
---@param terms string
---@param purchases string[]
local function queue(decision, route, sale, terms, purchases)
  local entries, shard = decision.entries, decision.shard
  for first = 1, #purchases, entry_size do
    local last = math.min(first + entry_size - 1, #purchases)
    local list = table.concat(purchases, ',', first, last)
    local turn = last_turn(decision, route, sale) + #list
    entries[#entries + 1] = 0
    entries[#entries + 1] = encode_entry(route, turn, NOW, last - first + 1, #list, sale,
      '{"terms":' .. terms .. ',"at":' .. at .. ',"purchases":[' .. list .. ']}')
    set(shard, turn_field(route, sale), turn)
    add(shard, 'bytes:' .. route, #list)
  end
  count_purchases(shard, route, #purchases)
end

---@param decision Decision
---@param section integer where it starts in ARGV
---@param redis_is_full boolean
local function decide_section(decision, section, redis_is_full)
  local key, sale, variant, route, price, standing, rules, requests = KEYS[tonumber(ARGV[section])], unpack(ARGV, section + 1, section + 7)
  local fields, replies = section + 8, decision.replies
  local details = fields + 2 * requests
  local gate = decision.gates[key] or open_hash(key)
  decision.gates[key] = gate
  load(gate, {
    'epoch', 'master', 'limit', 'starts', 'ends', 'paused', 'route', 'change_until', 'queued', 'changes', 'rules', 'undrawn',
    'terms:' .. variant, 'waiting:' .. variant, 'total:' .. variant, 'taken:' .. variant, 'queued:' .. variant, unpack(ARGV, fields, details - 1),
  })
  if not is_ready(gate) then
    for _ = 1, requests do replies[#replies + 1] = NOT_READY end
    return
  end
  route = (gate.values.route or '') .. route
  local shut, left, limit = refusal_by_terms(gate, variant, price, standing, rules), units_left(gate, variant, standing), number(gate, 'limit')
  local room, room_in_bytes = 0, 0
  if not shut and left > 0 and not redis_is_full then
    local _, backlog = last_turn(decision, route, sale)
    room = room_within(max_purchases, number(decision.shard, 'purchases:' .. route), number(gate, 'queued'))
    room_in_bytes = room_within(max_bytes, number(decision.shard, 'bytes:' .. route), backlog)
  end

  local values, admitted, units = gate.values, {}, 0
  for i = 0, requests - 1 do
    local field, buyer_field, quantity_text = ARGV[fields + 2 * i], ARGV[fields + 2 * i + 1], ARGV[details + 3 * i]
    local quantity, record = tonumber(quantity_text), values[field]
    local has, latest = decode_buyer(values[buyer_field])
    local reply = ADMITTED
    if record and decode_purchase(record) ~= STRANDED then reply = record
    elseif blocked and is_blocked(buyer_field) then reply = NOT_ELIGIBLE
    elseif shut then reply = shut
    elseif has + quantity > limit then reply = LIMIT_REACHED
    elseif units >= left then reply = SOLD_OUT
    elseif units + quantity > left then reply = NOT_ENOUGH_STOCK
    elseif #admitted >= room or room_in_bytes <= 0 then reply = QUEUE_FULL
    else
      local json = ARGV[details + 3 * i + 2]
      if record then put_purchase(gate, field, false) end
      set(gate, field, encode_purchase(QUEUED, quantity_text, encode_request(quantity_text, at, latest, ARGV[details + 3 * i + 1]), '', variant))
      set(gate, buyer_field, encode_buyer(has == 0 and quantity_text or has + quantity, string.sub(field, 3, #field - #buyer_field + 1)))
      admitted[#admitted + 1], units, room_in_bytes = json, units + quantity, room_in_bytes - #json
    end
    replies[#replies + 1] = reply
  end
  if #admitted > 0 then
    count(gate, variant, #admitted, nil, 0, QUEUED, units)
    set(gate, 'touched', at)
    queue(decision, route, sale, values['terms:' .. variant], admitted)
  end
end

---@param redis_is_full boolean
---@return Decision
local function decide(redis_is_full)
  local decision = { shard = open_hash(SHARD), gates = {}, first_turns = {}, entries = {}, replies = { NOW, MASTER, REPLICAS } }
  local section = 5
  while section <= #ARGV do
    decide_section(decision, section, redis_is_full)
    section = section + 8 + 5 * ARGV[section + 7]
  end
  return decision
end

local decision = decide(false)
if #decision.entries == 0 then return decision.replies end
-- Only the first write can be refused for lack of memory. Replays and refusals still get their answers then.
local queued = redis.pcall('ZADD', WAITING, unpack(decision.entries))
if type(queued) == 'table' and queued.err then
  return string.find(queued.err, 'OOM') and decide(true).replies or queued
end
save(decision.shard)
for _, gate in pairs(decision.gates) do save_gate(gate) end
return decision.replies
