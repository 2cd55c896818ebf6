-- Deletes every key under a prefix in one step, as a loss of Redis's data would.
-- ARGV: the prefix. Returns what the queues held at that moment.

---@type string[]
local entries = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. ':*')) do
  local held = string.match(key, '}:v2:waiting$') and redis.call('ZRANGE', key, 0, -1)
    or string.match(key, '}:v2:payloads$') and redis.call('HVALS', key) or {}
  for _, entry in ipairs(held) do entries[#entries + 1] = entry end
  redis.call('UNLINK', key)
end
return entries
