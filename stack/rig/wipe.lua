-- Deletes the keys under one prefix, in one step as FLUSHALL would.

---@type string[]
local keys = redis.call('KEYS', ARGV[1] .. '*')
for _, key in ipairs(keys) do
  redis.call('DEL', key)
end
return #keys
