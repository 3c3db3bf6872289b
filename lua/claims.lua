-- An index of which units (scripts and modules) declare each system and each type, so that finding a clash does not
-- compare every pair. Declarations that agree share a variant: types agree if their shapes do, and systems never do.
-- Entries are never removed, so an entry counts only while its unit still makes that declaration.

local tables = require "tables"

---@alias tide.Declared "systems"|"types"

---@class tide.Claims
---@field systems table<string, table<string, table<string, true>>> the keys of units, by name and variant
---@field types table<string, table<string, table<string, true>>>
local Claims = {}
Claims.__index = Claims

---@type tide.Declared[]
local KINDS = { "systems", "types" }

---@type table<tide.Shape, string>
local written = setmetatable({}, { __mode = "k" })

---@param unit tide.Unit?
---@param what tide.Declared
---@param name string
---@return string?
local function variant_of(unit, what, name)
    local declared = unit and unit[what][name]
    if not (unit and declared) then return nil end
    if what == "systems" then return unit.key end
    if not written[declared] then
        local parts = tables.keys(declared)
        for i, part in ipairs(parts) do
            parts[i] = part .. "\0" .. declared[part].type .. "\0" .. declared[part].detail
        end
        written[declared] = table.concat(parts, "\0")
    end
    return written[declared]
end

---@param unit tide.Unit
---@param what tide.Declared
---@param name string
function Claims:add(unit, what, name)
    local variant = variant_of(unit, what, name)
    if not variant then return end
    local variants = self[what][name] or {}
    self[what][name], variants[variant] = variants, variants[variant] or {}
    variants[variant][unit.key] = true
end

---@param all tide.Units
---@return tide.Claims
function Claims.new(all)
    local self = setmetatable({ systems = {}, types = {} }, Claims)
    for _, unit in next, all do
        for _, what in ipairs(KINDS) do
            for name in next, unit[what] do
                self:add(unit, what, name)
            end
        end
    end
    return self
end

---The keys of the units that declare something which `unit` declares otherwise.
---@param all tide.Units
---@param unit tide.Unit
---@return table<string, { what: tide.Declared, name: string }> rivals with the first such declaration, systems first
function Claims:rivals(all, unit)
    local rivals = {}
    for _, what in ipairs(KINDS) do
        for _, name in ipairs(tables.keys(unit[what])) do
            local own = variant_of(unit, what, name)
            for variant, keys in next, self[what][name] or {} do
                for key in next, variant ~= own and keys or {} do
                    if not rivals[key] and variant_of(all[key], what, name) == variant then
                        rivals[key] = { what = what, name = name }
                    end
                end
            end
        end
    end
    return rivals
end

return Claims
