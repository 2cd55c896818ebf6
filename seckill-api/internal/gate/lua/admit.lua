-- Decides a group of requests. Taking the units and queueing the purchase are one atomic step.
--
-- KEYS: the queue, then a gate for each sale.
-- ARGV: the queue's bound and the most purchases in an entry. Then for each sale: its id, the
-- number of requests, each one's purchase and buyer fields, and each one's quantity, hash and JSON.
-- Returns for each request its entry's number, a refusal below zero, or the record of a replay.

local NO_GATE, NOT_STARTED, ENDED, PAUSED, LIMIT_REACHED, SOLD_OUT, NOT_ENOUGH_STOCK, QUEUE_FULL = -1, -2, -3, -4, -5, -6, -7, -8

local born, tail, waiting = unpack(redis.call('HMGET', queue, 'born', 'tail', 'waiting'))
local room, entry_size = ARGV[1] - (waiting or 0), tonumber(ARGV[2])
local time = now()
local time_text = tostring(time)
local replies = {}

-- The entry being filled.
local entry, lots, count, bytes = (tail or 0) + 1, {}, 0, 0
local entry_text = tostring(entry)

local function append_entry()
  if count == 0 then return end
  redis.call('HSET', queue, 'tail', entry_text, 'e' .. entry_text, count .. ':' .. bytes .. ' ' .. table.concat(lots, ','))
  redis.call('HINCRBY', queue, 'waiting', count)
  entry, lots, count, bytes = entry + 1, {}, 0, 0
  entry_text = tostring(entry)
end

---@param terms string
---@param purchases string[]
local function add_lot(terms, purchases)
  if #purchases == 0 then return end
  local list = table.concat(purchases, ',')
  lots[#lots + 1] = '{"terms":' .. terms .. ',"at":' .. time_text .. ',"purchases":[' .. list .. ']}'
  bytes = bytes + #list + 1
end

---@param gate string
---@param sale string
---@param requests integer
---@param fields integer where the sale's fields start in ARGV
local function admit(gate, sale, requests, fields)
  local details = fields + 2 * requests
  local state = redis.call('HMGET', gate, 'born', 'terms', 'total', 'taken', 'changes', 'limit', 'starts', 'ends', 'paused',
    unpack(ARGV, fields, details - 1))
  if not born or state[1] ~= born then
    for _ = 1, requests do replies[#replies + 1] = NO_GATE end
    return
  end
  local terms, total, taken, limit = state[2], tonumber(state[3]), tonumber(state[4]), tonumber(state[6])
  local shut = time >= tonumber(state[8]) and ENDED or state[9] == '1' and PAUSED or time < tonumber(state[7]) and NOT_STARTED

  local written, writes, lot = {}, {}, {} -- written lets a request see those before it in the group
  for i = 0, requests - 1 do
    local purchase_field, buyer_field = ARGV[fields + 2 * i], ARGV[fields + 2 * i + 1]
    local quantity_text = ARGV[details + 3 * i]
    local quantity = tonumber(quantity_text)
    local buyer = written[buyer_field] or state[11 + 2 * i]
    local has, latest = 0, ''
    if buyer then has, latest = string.match(buyer, '^(%d+)|(.*)$') end

    local reply
    if written[purchase_field] then reply = written[purchase_field] .. 'queued'
    elseif state[10 + 2 * i] then reply = with_verdict(state[10 + 2 * i])
    elseif shut then reply = shut
    elseif has + quantity > limit then reply = LIMIT_REACHED
    elseif taken >= total then reply = SOLD_OUT
    elseif taken + quantity > total then reply = NOT_ENOUGH_STOCK
    elseif room <= 0 then reply = QUEUE_FULL
    else
      reply, taken, room, count = entry, taken + quantity, room - 1, count + 1
      local record = quantity_text .. '|' .. quantity_text .. '|' .. ARGV[details + 3 * i + 1] .. '|' .. time_text .. '|' .. latest .. '|' .. entry_text .. '|'
      buyer = (buyer and has + quantity or quantity_text) .. '|' .. string.sub(purchase_field, 2, 1 + ID_LENGTH)
      written[purchase_field], written[buyer_field] = record, buyer
      local n = #writes
      writes[n + 1], writes[n + 2], writes[n + 3], writes[n + 4] = purchase_field, record, buyer_field, buyer
      lot[#lot + 1] = ARGV[details + 3 * i + 2]
      if count == entry_size then
        add_lot(terms, lot)
        append_entry()
        lot = {}
      end
    end
    replies[#replies + 1] = reply
  end

  if #writes > 0 then
    add_lot(terms, lot)
    redis.call('HSET', gate, 'taken', taken, 'changes', state[5] + 1, unpack(writes))
    redis.call('HINCRBY', queue, 'waiting:' .. sale, #writes / 4)
  end
end

local next_sale = 3
for k = 2, #KEYS do
  local requests = tonumber(ARGV[next_sale + 1])
  admit(KEYS[k], ARGV[next_sale], requests, next_sale + 2)
  next_sale = next_sale + 2 + 5 * requests
end
append_entry()
return replies
