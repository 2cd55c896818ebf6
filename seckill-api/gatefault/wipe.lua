-- Deletes every key under a prefix in one step, as a loss of Redis's data would.
-- ARGV: the prefix, then each shard's keys of waiting purchases and of payloads. Returns what those held at that moment.

---@type string[]
local entries = {}
for i = 2, #ARGV, 2 do
  for _, entry in ipairs(redis.call('ZRANGE', ARGV[i], 0, -1)) do entries[#entries + 1] = entry end
  for _, entry in ipairs(redis.call('HVALS', ARGV[i + 1])) do entries[#entries + 1] = entry end
end
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. ':*')) do redis.call('UNLINK', key) end
return entries
