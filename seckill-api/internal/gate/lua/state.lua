-- Reads how gates stand. Returns the time, 1 if the queue is empty, and for each gate its own fields and values
-- in turn, or an empty list if it is not ready.
local OWN = {
  'epoch', 'master', 'limit', 'starts', 'ends', 'paused', 'route', 'version', 'sale', 'variants', 'queued', 'ordered',
  'stranded', 'touched', 'changes', 'generation', 'doubted', 'orphans', 'rules', 'early_starts', 'undrawn',
}
local OF_VARIANT = { 'terms:', 'price:', 'total:', 'taken:', 'queued:', 'returned:', 'waiting:' }

local reply = { NOW, redis.call('EXISTS', WAITING, BATCHES) == 0 and 1 or 0 }
for k = FIRST_GATE, #KEYS do
  local gate, state = open_gate(KEYS[k], OWN), {}
  if is_ready(gate) then
    local fields = {}
    for _, variant in ipairs(cjson.decode(gate.values.variants or '[]')) do
      for _, name in ipairs(OF_VARIANT) do fields[#fields + 1] = name .. variant end
    end
    load(gate, fields)
    for field, value in pairs(gate.values) do
      if value then state[#state + 1], state[#state + 2] = field, value end
    end
  end
  reply[#reply + 1] = state
end
return reply
