-- The records in a gate. This file and record.go are the only places that know their format.
--
--   p:<id>:<buyer>   <status>|<units>|<quantity>|<at>|<previous>|<hash>|<reason>|<variant>
--   b:<buyer>        <units>|<latest>
--
-- `units` is what the purchase or the buyer has now. `latest` is the id of the buyer's last admitted
-- purchase, and each purchase has the id of the one before it in `previous`.
-- A queued purchase has the `reason` 'held' once a rebuild has found its hold.
-- No field of our own starts with `p:` or `b:`, and an id has no colon, so a buyer's id can be any text.
local QUEUED, ORDERED, FAILED, UNDECIDED, STRANDED = 'q', 'o', 'f', 'u', 's'

---@param field string a purchase's
---@return string id
---@return string buyer_field
local function split_field(field)
  local id, buyer = string.match(field, '^p:([^:]*):(.*)$')
  return id, 'b:' .. buyer
end

---@param id string
---@param buyer_field string
---@return string
local function purchase_field(id, buyer_field)
  return 'p:' .. id .. string.sub(buyer_field, 2)
end

---@param quantity string
---@param at string
---@param previous string
---@param hash string
---@return string request the part of a record that never changes
local function encode_request(quantity, at, previous, hash)
  return quantity .. '|' .. at .. '|' .. previous .. '|' .. hash
end

---@param request string
---@return string quantity
---@return string at
---@return string previous
---@return string hash
local function decode_request(request)
  return string.match(request, '^(%d+)|(%d+)|([^|]*)|(.*)$')
end

---@param status string
---@param units string|integer
---@param request string
---@param reason string
---@param variant string
---@return string
local function encode_purchase(status, units, request, reason, variant)
  return status .. '|' .. units .. '|' .. request .. '|' .. reason .. '|' .. variant
end

---@param record string|false
---@return string? status nil if the record is missing or unreadable
---@return string units
---@return string request
---@return string reason
---@return string variant
local function decode_purchase(record)
  return string.match(record or '', '^(%l)|(%d+)|(%d+|%d+|[^|]*|[^|]*)|([^|]*)|(.*)$')
end

---@param units string|integer
---@param latest string
---@return string
local function encode_buyer(units, latest)
  return units .. '|' .. latest
end

---@param record string|false
---@return integer units
---@return string latest
local function decode_buyer(record)
  if not record then return 0, '' end
  local units, latest = string.match(record, '^(%d+)|(.*)$')
  return tonumber(units) or 0, latest or ''
end
