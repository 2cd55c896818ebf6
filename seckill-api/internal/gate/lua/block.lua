-- Brings a shard's copy of the blocked buyers up to date. The key that follows the shard's own is that copy: a hash with
-- the SHA-1 of each blocked buyer, and `seq`, the latest change that it has.
-- ARGV after the first: the seq after which the changes were read, then each change's seq, digest, and 1 for a block.
-- Returns the copy's seq. A copy that has lost what came before the changes is left as it is.
local blocked = open_hash(KEYS[FIRST_GATE])
local seq = number(blocked, 'seq')
if seq < tonumber(ARGV[2]) then return seq end
for i = 3, #ARGV, 3 do
  if tonumber(ARGV[i]) > seq then
    set(blocked, 'seq', ARGV[i])
    set(blocked, ARGV[i + 1], ARGV[i + 2] == '1' and 1)
  end
end
write_even_if_full()
save(blocked)
return number(blocked, 'seq')
