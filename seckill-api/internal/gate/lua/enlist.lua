-- Puts sales on the reconciler's list. ARGV after the first: the shard's epoch when the caller began, 1 if these are
-- its last sales, then the sales. Returns 0 if Redis has lost its data since.
if EPOCH ~= ARGV[2] then return 0 end
write_even_if_full()
for i = 4, #ARGV do redis.call('ZADD', LIVE, 0, ARGV[i]) end
if ARGV[3] == '1' then redis.call('HSET', SHARD, 'surveyed', 1) end
return 1
