-- Reads open batches as of one moment. ARGV after the first: 'all', 'stuck', or 'one' and a gid.
-- Returns the gid, the record and the purchases of each.
local found = {}
for _, gid in ipairs(ARGV[2] == 'one' and { ARGV[3] } or redis.call('HKEYS', BATCHES)) do
  local batch = read_batch(gid)
  if batch and (ARGV[2] ~= 'stuck' or batch.progress.trouble) then found[#found + 1] = whole_batch(gid) end
end
return found
