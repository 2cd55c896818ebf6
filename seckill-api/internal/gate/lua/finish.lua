-- Writes the outcomes of purchases, which the databases already have, and replaces their batch with its successors.
-- ARGV after the first: the batch's gid or '', a channel and the message for it, and the plan as JSON. Then the
-- fields of each gate's ordered purchases, and each successor's purchases.
-- Returns 1 if the queue has more to hand out, and then the fields for which a gate has no record.

---@class Plan
---@field gates {ordered: integer, doubted: boolean?, failed: {field: string, reason: string, phantom: boolean?}[], lost: string[]}[]
---@field successors {gid: string, purchases: integer, at: integer, delay: integer, next: string?, progress: table}[]
local gid, plan = ARGV[2], cjson.decode(ARGV[5])
local batch, shard = read_batch(gid), open_hash(SHARD)
local reply, gates, argument = { 0 }, {}, 6

---@param gate Hash
---@param first integer
---@param last integer
local function mark_ordered(gate, first, last)
  -- Nearly every purchase is queued, so those are counted together.
  local values, purchases_by_variant, units_by_variant = gate.values, {}, {}
  for i = first, last do
    local field = ARGV[i]
    local status, units, request, _, variant = decode_purchase(values[field])
    if not status or status == STRANDED then
      reply[#reply + 1] = field
    elseif status == QUEUED then
      set_once(gate, field, encode_purchase(ORDERED, units, request, '', variant))
      purchases_by_variant[variant] = (purchases_by_variant[variant] or 0) + 1
      units_by_variant[variant] = (units_by_variant[variant] or 0) + units
    else
      put_purchase(gate, field, encode_purchase(ORDERED, units, request, '', variant))
    end
  end
  for variant, units in pairs(units_by_variant) do count(gate, variant, purchases_by_variant[variant], QUEUED, units, ORDERED, units) end
end

---@param gate Hash
---@param failure {field: string, reason: string, phantom: boolean?}
local function mark_failed(gate, failure)
  local status, units, request, _, variant = decode_purchase(get(gate, failure.field))
  if not status or status == STRANDED then
    reply[#reply + 1] = failure.field
    return
  end
  put_purchase(gate, failure.field, encode_purchase(FAILED, 0, request, failure.reason, variant))
  -- The stock database does not have these units. On sale again, they would fail one buyer after another.
  if failure.phantom then add(gate, 'taken:' .. variant, tonumber(units)) end
end

for i, outcomes in ipairs(plan.gates) do
  local gate, last = open_hash(KEYS[FIRST_GATE + i - 1]), argument + outcomes.ordered - 1
  load(gate, { 'epoch', 'changes', 'queued', 'ordered', 'queued:', unpack(ARGV, argument, last) })
  if exists(gate) then
    mark_ordered(gate, argument, last)
    for _, failure in ipairs(outcomes.failed) do mark_failed(gate, failure) end
    -- If Redis has lost the batch, a queued record is that of a purchase which has been sent again since.
    for _, field in ipairs(batch and outcomes.lost or {}) do
      if decode_purchase(get(gate, field)) == QUEUED then put_purchase(gate, field, false) end
    end
    if outcomes.doubted then set(gate, 'doubted', 1) end
    gates[#gates + 1] = gate
  end
  argument = last + 1
end

write_even_if_full()
for _, gate in ipairs(gates) do save_gate(gate) end
if batch then
  count_batch(shard, batch, -1)
  count_purchases(shard, batch.route, -batch.purchases)
  redis.call('HDEL', BATCHES, gid)
  redis.call('HDEL', PAYLOADS, gid)
  redis.call('ZREM', DUE, gid)
  for i, successor in ipairs(plan.successors) do
    local child = {
      route = batch.route, purchases = successor.purchases, at = successor.at, progress = successor.progress,
      next = successor.next or i == #plan.successors and batch.next or nil,
    }
    count_batch(shard, child, 1)
    count_purchases(shard, child.route, child.purchases)
    redis.call('HSET', PAYLOADS, successor.gid, ARGV[argument + i - 1])
    write_batch(successor.gid, child, NOW + successor.delay)
  end
  local waiter = #plan.successors == 0 and batch.next and read_batch(batch.next)
  if waiter and not waiter.owner then write_batch(batch.next, waiter, NOW) end
  save(shard)
  reply[1] = (#plan.successors > 0 or waiter or redis.call('EXISTS', WAITING) == 1) and 1 or 0
end
redis.call('PUBLISH', ARGV[3], ARGV[4])
return reply
