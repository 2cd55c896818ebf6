-- Reads some of the entries that are in no batch yet. ARGV after the first: a sale or '' for any, and where to go on, or ''.
-- Returns where to go on, or '' at the end, and the lots as JSON, among which are all those of the sale.
local ENTRIES_PER_READ = 100
local entries = redis.call('ZRANGEBYLEX', WAITING, '(' .. ARGV[3], '+', 'LIMIT', 0, ENTRIES_PER_READ)
local lots = {}
for _, text in ipairs(entries) do
  local entry = decode_entry(text)
  -- An entry that names no sale may have several.
  if entry.sale == ARGV[2] or entry.sale == '' or ARGV[2] == '' then lots[#lots + 1] = string.sub(text, entry.lots_from) end
end
return { entries[ENTRIES_PER_READ] or '', '[' .. table.concat(lots, ',') .. ']' }
