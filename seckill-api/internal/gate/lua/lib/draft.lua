-- A gate as admission sees it: what it has read, and what it will write once every request is decided.
-- With many sales, each purchase opens a gate of its own, and the general copy of shard.lua would double its cost.
-- gate.lua describes the fields.

---@class Draft
---@field key string
---@field limit integer
---@field starts integer
---@field ends integer
---@field route string
---@field rules string
---@field is_paused boolean
---@field is_undrawn boolean
---@field is_changing boolean
---@field changes integer
---@field queued integer purchases, with those that have just been admitted
---@field admitted integer
---@field revived integer stranded purchases that have been admitted again
---@field offers table<string, Offer> by variant
---@field records table<string, string> the new records, by field

---@class Offer
---@field variant string
---@field terms string|false
---@field total integer? nil if the sale has no such variant
---@field smallest_waiting integer
---@field taken integer
---@field queued integer units
---@field has_changed boolean

---@param key string
---@return Draft|false draft false if the gate is not ready
local function read_draft(key)
  local epoch, master, limit, starts, ends, paused, route, rules, undrawn, change_until, queued, changes = unpack(redis.call(
    'HMGET', key, 'epoch', 'master', 'limit', 'starts', 'ends', 'paused', 'route', 'rules', 'undrawn', 'change_until', 'queued', 'changes'))
  return can_decide(epoch, master, limit, starts, ends) and {
    key = key, limit = tonumber(limit) or 0, starts = tonumber(starts) or 0, ends = tonumber(ends) or 0, route = route or '', rules = rules or '',
    is_paused = paused == '1', is_undrawn = undrawn == '1', is_changing = (tonumber(change_until) or 0) > NOW,
    changes = tonumber(changes) or 0, queued = tonumber(queued) or 0, admitted = 0, revived = 0, offers = {}, records = {},
  }
end

local FIRST_RECORD = 6

---Reads what a section needs: its gate, its variant, and the records whose fields are in ARGV from first to last.
---@param drafts table<string, Draft>
---@param key string
---@param variant string
---@param first integer
---@param last integer
---@return Draft? draft nil if the gate is not ready
---@return Offer offer
---@return (string|false)[] stored the records, from FIRST_RECORD on
local function read_offer(drafts, key, variant, first, last)
  local draft = drafts[key] or read_draft(key)
  if not draft then return nil end
  drafts[key] = draft
  local stored = redis.call('HMGET', key, 'terms:' .. variant, 'total:' .. variant, 'waiting:' .. variant, 'taken:' .. variant, 'queued:' .. variant,
    unpack(ARGV, first, last))
  draft.offers[variant] = draft.offers[variant] or {
    variant = variant, terms = stored[1], total = stored[2] and (tonumber(stored[2]) or 0) or nil, smallest_waiting = tonumber(stored[3]) or 0,
    taken = tonumber(stored[4]) or 0, queued = tonumber(stored[5]) or 0, has_changed = false,
  }
  return draft, draft.offers[variant], stored
end

---Reads a field that few requests need.
---@param draft Draft
---@param field string
---@return string|false
local function rare_field(draft, field)
  return redis.call('HGET', draft.key, field)
end

---@param draft Draft
---@param field string
---@return number
local function rare_number(draft, field)
  return tonumber(rare_field(draft, field)) or 0
end

---@param draft Draft
---@param offer Offer
---@param purchases integer
---@param units integer
local function count_admitted(draft, offer, purchases, units)
  draft.admitted, draft.queued = draft.admitted + purchases, draft.queued + purchases
  offer.taken, offer.queued, offer.has_changed = offer.taken + units, offer.queued + units, true
end

---@param key string
---@param draft Draft
local function save_draft(key, draft)
  if draft.admitted == 0 then return end
  local written, n = { 'touched', NOW_TEXT, 'queued', digits(draft.queued), 'changes', digits(draft.changes + 1) }, 6
  local function write(field, value) written[n + 1], written[n + 2], n = field, value, n + 2 end
  if draft.queued <= draft.admitted then write('queued_since', NOW_TEXT) end
  if draft.revived > 0 then write('stranded', digits(rare_number(draft, 'stranded') - draft.revived)) end
  for variant, offer in pairs(draft.offers) do
    if offer.has_changed then
      write('taken:' .. variant, digits(offer.taken))
      write('queued:' .. variant, digits(offer.queued))
    end
  end
  for field, record in pairs(draft.records) do written[n + 1], written[n + 2], n = field, record, n + 2 end
  redis.call('HSET', key, unpack(written, 1, n))
end
