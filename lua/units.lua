-- The graph of a world's scripts and modules, its units: what each declared, which it needs, and where two clash.
-- Nothing here touches the world.

local tables = require "tables"

---@class tide.Part a field, a case or a member of a type
---@field type string
---@field detail string its value or default, and the attributes that affect gameplay
---@field was string?

---@alias tide.Shape table<string, tide.Part> by name; the type's own kind is under ""

---@class tide.Unit
---@field key string "@" and a script's path, or "=" and a module's name
---@field path string
---@field module string? its name, if it is a module
---@field script string the path of the script that first ran it, beside which it finds modules
---@field text string what ran
---@field order integer when it first ran
---@field root boolean loaded for itself, and not only by another unit
---@field needs table<string, true> the keys of the units that its top level required or loaded
---@field lazy table<string, true> those that its functions required later; kept when it runs again
---@field bound boolean whether its top level asked for the world, or declared anything in it
---@field value any what `require` gives for it
---@field origin tide.Origin? the run that made the value
---@field systems table<string, string> where each was declared, by name
---@field observers integer[]
---@field types table<string, tide.Shape>

---@alias tide.Units table<string, tide.Unit> by key

local units = {}

---@param all tide.Units
---@param key string
---@param seen table<string, true>
local function visit(all, key, seen)
    local unit = all[key]
    if seen[key] or not unit then return end
    seen[key] = true
    for needed in next, unit.needs do
        visit(all, needed, seen)
    end
    for needed in next, unit.lazy do
        visit(all, needed, seen)
    end
end

---The keys of the units that are still in use.
---@param all tide.Units
---@return table<string, true>
function units.reachable(all)
    local seen = {}
    for key, unit in next, all do
        if unit.root then visit(all, key, seen) end
    end
    return seen
end

---The units with the given keys, in the order they first ran.
---@param all tide.Units
---@param keys table<string, any>
---@return tide.Unit[]
function units.in_order(all, keys)
    local list = {}
    for key in next, keys do
        list[#list + 1] = all[key]
    end
    table.sort(list, function(a, b) return a.order < b.order end)
    return list
end

---@param a tide.Shape
---@param b tide.Shape
---@return boolean
local function same_shape(a, b)
    for name, part in next, a do
        local other = b[name]
        if not other or other.type ~= part.type or other.detail ~= part.detail then return false end
    end
    for name in next, b do
        if not a[name] then return false end
    end
    return true
end

---Says what two units both declare and cannot both have.
---@param a tide.Unit
---@param b tide.Unit
---@return string?
local function conflict(a, b)
    local first
    for name in next, a.systems do
        if b.systems[name] and not (first and first < name) then first = name end
    end
    if first then return "both declare the system '" .. first .. "'; rename one" end
    for name, shape in next, a.types do
        if b.types[name] and not same_shape(shape, b.types[name]) and not (first and first < name) then first = name end
    end
    return first and "declare the type '" .. first .. "' differently; declare it once, in a module that both require"
end

---Whether one script is, or requires, both units. It may override what its own modules declare.
---@param all tide.Units
---@param a tide.Unit
---@param b tide.Unit
---@return boolean
local function same_script(all, a, b)
    local modules = {}
    for key, unit in next, all do
        if unit.module then modules[key] = unit end
    end
    for key, unit in next, all do
        if not unit.module then
            local seen = {}
            modules[key] = unit
            visit(modules, key, seen)
            modules[key] = nil
            if seen[a.key] and seen[b.key] then return true end
        end
    end
    return false
end

---The first clash that involves a unit that has just run, as a message.
---@param all tide.Units
---@param ran table<string, true>
---@return string?
function units.clash(all, ran)
    local everything = units.in_order(all, all)
    for _, unit in ipairs(units.in_order(all, ran)) do
        for _, other in ipairs(everything) do
            local problem = other ~= unit and conflict(unit, other)
            if problem and not same_script(all, unit, other) then
                return unit.path .. " and " .. other.path .. " " .. problem
            end
        end
    end
    return nil
end

---Adds to `keys` all that must run again with them: whatever requires one, and a module whose declaration one overrode,
---since the override may be gone.
---@param all tide.Units
---@param keys table<string, true>
function units.spread(all, keys)
    local queue = tables.keys(keys)
    for _, key in ipairs(queue) do
        local unit = all[key]
        for other_key, other in next, all do
            local requires = unit.module and (other.needs[key] or other.lazy[key])
            if not keys[other_key] and (requires or other.module and conflict(unit, other)) then
                keys[other_key], queue[#queue + 1] = true, other_key
            end
        end
    end
end

---Every system, or every type, that some unit declares, by name. The latest unit wins.
---@param all tide.Units
---@param what "systems"|"types"
---@return table<string, any>
function units.declared(all, what)
    local merged = {}
    for _, unit in ipairs(units.in_order(all, all)) do
        for name, value in next, unit[what] do
            merged[name] = value
        end
    end
    return merged
end

return units
