-- Decides a group of requests. Taking the units and queueing the purchase are one atomic step.
--
-- Redis runs this file behind those of lib/ that admit.go names, which define KEYS, ARGV[1] and the helpers.
-- The shard's copy of the blocked buyers (see block.lua) comes before the gates in KEYS.
--
-- ARGV after the first: the most purchases and bytes in a route, and the most purchases in an entry of the queue.
-- Then come sections of requests that ask for the same thing. Each has:
--
--   the place of its gate in KEYS, the sale, the variant, the route, and the price that the buyers saw or ''
--   the buyers' standing by their claims ('excluded', 'ordinary', 'early', or 'winner' of a draw),
--     and the digest of the rules that gave it (see rules.go)
--   the number of requests, each one's purchase and buyer fields, and each one's quantity, hash and JSON
--
-- Returns the time, the master, its replicas, and for each request 0 if it is admitted, a refusal below zero, or
-- the record of a replay.
local ADMITTED, NOT_READY, NOT_STARTED, ENDED, PAUSED, LIMIT_REACHED, SOLD_OUT, NOT_ENOUGH_STOCK, QUEUE_FULL,
  NO_SUCH_VARIANT, PRICE_CHANGED, CHANGING, STALE_RULES, NOT_ELIGIBLE, DRAW_ONLY =
  0, -1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11, -12, -13, -14

local max_purchases, max_bytes, entry_size = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local blocked = redis.call('HLEN', KEYS[FIRST_GATE]) > 1 and open_hash(KEYS[FIRST_GATE])

---@class Decision what the script would write and answer
---@field drafts table<string, Draft> by the gate's key
---@field arrivals Arrivals
---@field replies (string|integer)[]

---@param draft Draft
---@param offer Offer
---@param price string
---@param standing string
---@param rules string
---@return integer? refusal of every new purchase
local function refusal_by_terms(draft, offer, price, standing, rules)
  if standing ~= 'winner' and rules ~= draft.rules then return STALE_RULES end
  if standing == 'excluded' then return NOT_ELIGIBLE end
  if not offer.total then return NO_SUCH_VARIANT end
  if NOW >= draft.ends then return ENDED end
  if draft.is_undrawn and standing ~= 'winner' then return DRAW_ONLY end
  if draft.is_paused then return PAUSED end
  if NOW < (standing == 'early' and rare_number(draft, 'early_starts') or draft.starts) then return NOT_STARTED end
  if draft.is_changing and rare_field(draft, 'withheld') == 'all' then return CHANGING end
  if price ~= '' and price ~= rare_field(draft, 'price:' .. offer.variant) then return PRICE_CHANGED end
end

---@param draft Draft
---@param offer Offer
---@param standing string
---@return integer
local function units_left(draft, offer, standing)
  local left = (offer.total or 0) - offer.taken
  if draft.is_changing and rare_field(draft, 'change_variant') == offer.variant then left = left - rare_number(draft, 'withheld') end
  -- Units that a draw's waiting entrant could use are kept for its winners.
  if offer.smallest_waiting > 0 and left >= offer.smallest_waiting and standing ~= 'winner' then return 0 end
  return left
end

---A full route still has a little room for each sale that has next to nothing in it, so one sale cannot shut out the others.
---@param limit integer
---@param used integer by all sales
---@param own integer
---@return integer
local function room_within(limit, used, own)
  return math.max(limit - used, math.min(2 * limit - used, math.floor(limit / 16) - own))
end

---@param decision Decision
---@param section integer where it starts in ARGV
---@param redis_is_full boolean
local function decide_section(decision, section, redis_is_full)
  local key, sale, variant, route, price, standing, rules, requests = KEYS[tonumber(ARGV[section])], unpack(ARGV, section + 1, section + 7)
  local fields, replies = section + 8, decision.replies
  local details = fields + 2 * requests
  local draft, offer, stored = read_offer(decision.drafts, key, variant, fields, details - 1)
  if not draft then
    for _ = 1, requests do replies[#replies + 1] = NOT_READY end
    return
  end
  local shut, left = refusal_by_terms(draft, offer, price, standing, rules), units_left(draft, offer, standing)
  local line, room, room_in_bytes = nil, 0, 0
  if not shut and left > 0 and not redis_is_full then
    local bytes, backlog = 0, 0
    for i = 0, requests - 1 do bytes = bytes + #ARGV[details + 3 * i + 2] end
    line, backlog = line_of(decision.arrivals, draft.route .. route, sale, bytes + bytes / requests * draft.queued)
    room = room_within(max_purchases, line.route.purchases, draft.queued)
    room_in_bytes = room_within(max_bytes, line.route.bytes, backlog)
  end

  local drafted, admitted, units = draft.records, {}, 0
  for i = 0, requests - 1 do
    local field, buyer_field, quantity_text = ARGV[fields + 2 * i], ARGV[fields + 2 * i + 1], ARGV[details + 3 * i]
    local quantity, record = tonumber(quantity_text), drafted[field] or stored[FIRST_RECORD + 2 * i]
    local has, latest = decode_buyer(drafted[buyer_field] or stored[FIRST_RECORD + 2 * i + 1])
    local reply = ADMITTED
    if record and decode_purchase(record) ~= STRANDED then reply = record
    elseif blocked and get(blocked, redis.sha1hex(string.sub(buyer_field, 3))) then reply = NOT_ELIGIBLE
    elseif shut then reply = shut
    elseif has + quantity > draft.limit then reply = LIMIT_REACHED
    elseif units >= left then reply = SOLD_OUT
    elseif units + quantity > left then reply = NOT_ENOUGH_STOCK
    elseif #admitted >= room or room_in_bytes <= 0 then reply = QUEUE_FULL
    else
      local json, id = ARGV[details + 3 * i + 2], string.sub(field, 3, #field - #buyer_field + 1)
      if record then draft.revived = draft.revived + 1 end
      drafted[field] = encode_purchase(QUEUED, quantity_text, encode_request(quantity_text, NOW_TEXT, latest, ARGV[details + 3 * i + 1]), '', variant)
      drafted[buyer_field] = encode_buyer(has == 0 and quantity_text or has + quantity, id)
      admitted[#admitted + 1], units, room_in_bytes = json, units + quantity, room_in_bytes - #json
    end
    replies[#replies + 1] = reply
  end
  if #admitted > 0 then
    count_admitted(draft, offer, #admitted, units)
    join_line(decision.arrivals, line, offer.terms, admitted)
  end
end

---@param redis_is_full boolean
---@return Decision
local function decide(redis_is_full)
  local decision = { drafts = {}, arrivals = new_arrivals(entry_size), replies = { NOW, MASTER, REPLICAS } }
  local section = 5
  while section <= #ARGV do
    decide_section(decision, section, redis_is_full)
    section = section + 8 + 5 * ARGV[section + 7]
  end
  return decision
end

local decision = decide(false)
local counters = close_all(decision.arrivals)
if #counters == 0 then return decision.replies end
-- Only the first write can be refused for lack of memory. Replays and refusals still get their answers then.
local queued = redis.pcall('ZADD', WAITING, unpack(decision.arrivals.entries))
if type(queued) == 'table' and queued.err then
  return string.find(queued.err, 'OOM') and decide(true).replies or queued
end
redis.call('HSET', SHARD, unpack(counters))
for key, draft in pairs(decision.drafts) do save_draft(key, draft) end
return decision.replies
