-- Writes something, so that a WAIT on this connection covers all that the master has done so far. Returns the master.
write_even_if_full()
if EPOCH then redis.call('HINCRBY', SHARD, 'marks', 1) end
return MASTER
