-- Deletes every key under a prefix in one step, as a loss of Redis's data would.
-- ARGV: the prefix. Returns what the queues held at that moment.

---@type string[]
local entries = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. ':*')) do
  if string.match(key, '}:queue$') then
    for _, entry in ipairs(redis.call('HVALS', key)) do entries[#entries + 1] = entry end
  end
  redis.call('UNLINK', key)
end
return entries
