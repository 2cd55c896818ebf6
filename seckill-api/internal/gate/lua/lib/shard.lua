-- Every script works on one shard, and gets its keys in this order. The gates that it needs follow them.
--
--   shard     a hash: `epoch`, the time at which Redis created the shard; `surveyed`; and the counters of queue.lua
--   waiting   a sorted set of the entries that are in no batch yet
--   batches   a hash of each open batch's record, by gid
--   payloads  a hash of each open batch's purchases, by gid
--   due       a sorted set of gids, by the time at which any settler may take the batch
--   live      a sorted set of the sales whose gates the reconciler checks
local SHARD, WAITING, BATCHES, PAYLOADS, DUE, LIVE = unpack(KEYS, 1, 6)
local FIRST_GATE = 7

local clock = redis.call('TIME')
-- Milliseconds by Redis's clock, which every API instance shares.
local NOW = clock[1] * 1000 + math.floor(clock[2] / 1000)

---Redis and Lua would format a count as a float, which takes several times as long.
---@param integer integer
---@return string
local function digits(integer)
  return string.format('%d', integer)
end

local NOW_TEXT = digits(NOW)
local EPOCH = redis.call('HGET', SHARD, 'epoch')

-- ARGV[1] is 1 if Redis can fail over. A replica gets a new replication id when it is promoted, so a
-- gate that was built under another id may lack the old master's last writes.
local MASTER, REPLICAS = 'only', 0
if ARGV[1] == '1' then
  local replication = redis.call('INFO', 'replication')
  MASTER = string.match(replication, 'master_replid:(%x+)')
  REPLICAS = tonumber(string.match(replication, 'connected_slaves:(%d+)'))
end

-- Lua's unpack can return about 8,000 values.
local MAX_ARGUMENTS = 4000

---Sends a command with any number of arguments, in several calls if need be.
---@param command string
---@param key string
---@param arguments (string|number)[]
local function call_with_all(command, key, arguments)
  for first = 1, #arguments, MAX_ARGUMENTS do
    redis.call(command, key, unpack(arguments, first, math.min(first + MAX_ARGUMENTS - 1, #arguments)))
  end
end

---A full Redis refuses a script only if its first write could use memory. This write cannot, so the
---work that drains the queue goes on while new purchases are refused.
local function write_even_if_full()
  redis.call('HDEL', SHARD, '')
end

---A copy of some fields of a hash. A script changes the copy while it decides, and saves it last,
---so a script that fails on the way has written nothing.
---@class Hash
---@field key string
---@field values table<string, string|number|false> false stands for a missing field
---@field changed string[]
---@field is_changed table<string, boolean>

---@param key string
---@return Hash
local function open_hash(key)
  return { key = key, values = {}, changed = {}, is_changed = {} }
end

---Reads many fields in one call. It keeps the values that the copy already has.
---@param hash Hash
---@param fields string[]
---@param first? integer
---@param last? integer
local function load(hash, fields, first, last)
  local values = hash.values
  last = last or #fields
  for from = first or 1, last, MAX_ARGUMENTS do
    local found = redis.call('HMGET', hash.key, unpack(fields, from, math.min(from + MAX_ARGUMENTS - 1, last)))
    for i = 1, #found do
      local field = fields[from + i - 1]
      if values[field] == nil then values[field] = found[i] end
    end
  end
end

---@param hash Hash
---@param field string
---@return string|number|false
local function get(hash, field)
  if hash.values[field] == nil then hash.values[field] = redis.call('HGET', hash.key, field) end
  return hash.values[field]
end

---@param hash Hash
---@param field string
---@return number 0 if the field is missing
local function number(hash, field)
  return tonumber(hash.values[field] or get(hash, field)) or 0
end

---@param hash Hash
---@param field string
---@param value string|number|false false deletes the field
local function set(hash, field, value)
  hash.values[field] = value
  if not hash.is_changed[field] then
    hash.is_changed[field], hash.changed[#hash.changed + 1] = true, field
  end
end

---This is `set` at half the cost, for the many fields that a script seldom writes twice. One that it does is sent twice.
---@param hash Hash
---@param field string
---@param value string|false
local function set_once(hash, field, value)
  local changed = hash.changed
  hash.values[field], changed[#changed + 1] = value, field
end

---@param hash Hash
---@param field string
---@param amount number
local function add(hash, field, amount)
  if amount ~= 0 then set(hash, field, number(hash, field) + amount) end
end

---@param hash Hash
local function save(hash)
  local written, n, deleted, values, changed = {}, 0, {}, hash.values, hash.changed
  for i = 1, #changed do
    local field = changed[i]
    local value = values[field]
    if value then
      written[n + 1], written[n + 2], n = field, value, n + 2
    else
      deleted[#deleted + 1] = field
    end
  end
  call_with_all('HSET', hash.key, written)
  call_with_all('HDEL', hash.key, deleted)
end
