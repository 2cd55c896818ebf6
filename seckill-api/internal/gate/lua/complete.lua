-- Ends a rebuild, and makes the gate ready. ARGV after the first: the rebuild's token, the master and the gate's version
-- as lock.lua gave them, then the terms. Returns 0 if the rebuild has lost its lock, or Redis has failed over meanwhile.
local gate = open_gate(KEYS[FIRST_GATE])
if not exists(gate) or get(gate, 'lock') ~= ARGV[2] or MASTER ~= ARGV[3] then return 0 end
take_terms(gate, 5, ARGV[4])
set(gate, 'master', MASTER)
set(gate, 'lock', false)
set(gate, 'lock_until', false)
add(gate, 'generation', 1)
-- With an empty queue nothing is queued, whatever damage has done to the counters.
if redis.call('EXISTS', WAITING, BATCHES) == 0 and number(gate, 'queued') ~= 0 then
  set(gate, 'queued', 0)
  for _, variant in ipairs(cjson.decode(get(gate, 'variants'))) do set(gate, 'queued:' .. variant, 0) end
end
save_gate_and_terms(gate)
return 1
