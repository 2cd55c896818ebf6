-- Gives a rebuild's lock and its draft a new life; 0 ends them. KEYS: queue, lock, draft. ARGV: the owner's token, the life.
redis.call('PEXPIRE', KEYS[3], ARGV[2])
if redis.call('GET', KEYS[2]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[2], ARGV[2])
