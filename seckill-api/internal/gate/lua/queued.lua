-- Lists a buyer's queued purchases, by following each to the one before it.
-- KEYS: queue, gate, batches. ARGV: the buyer. Returns ids and records in turn, or nil without a gate.
local gate, buyer = KEYS[2], ARGV[1]
if not is_built(gate) then return false end

local oldest = (redis.call('HGET', queue, 'head') or 0) + 1
for _, batch in ipairs(redis.call('HVALS', KEYS[3])) do
  oldest = math.min(oldest, cjson.decode(batch).first)
end

local found, seen = {}, {}
local id = string.match(redis.call('HGET', gate, field_of_buyer(buyer)) or '', '|(.+)$')
while id and not seen[id] do
  seen[id] = true
  local record = redis.call('HGET', gate, 'p' .. id .. buyer) or ''
  local previous, entry = string.match(record, '|([^|]*)|(%d+)|[^|]*$')
  if not entry or tonumber(entry) < oldest then break end
  record = with_verdict(record)
  if string.match(record, '|queued$') then
    found[#found + 1], found[#found + 2] = id, record
  end
  id = previous
end
return found
