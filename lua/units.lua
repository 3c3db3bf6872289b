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
---@field started integer? the world's serial as it last began to run
---@field place integer? where its declarations come in the world's order, if no unit loaded it first
---@field steps (integer|string)[] what its top level did, in order: the handles it declared, and the keys it needed
---@field root boolean loaded for itself, and not only by another unit
---@field needs table<string, true> the keys of the units that its top level required or loaded
---@field lazy table<string, true> those that its functions required later; kept when it runs again
---@field bound boolean whether its top level asked for the world, or declared anything in it
---@field value any what `require` gives for it
---@field origin tide.Origin? the run that made the value
---@field classes table<string, table> those in its value, by path
---@field lineage tide.Lineage
---@field systems table<string, string> where each was declared, by name
---@field observers integer[]
---@field conditions table<string, true> the names of the phases that it gave a `when`
---@field running boolean? whether its top level is running
---@field queries table<integer, integer> how many change queries its top level has made, by a hash of their terms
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

---Whether a script, or the modules that it requires, include both units.
---@param all tide.Units
---@param script tide.Unit?
---@param a tide.Unit
---@param b tide.Unit
---@return boolean
local function includes(all, script, a, b)
    local queue, seen = { script }, {}
    for _, unit in ipairs(queue) do
        seen[unit.key] = true
        for _, keys in ipairs { unit.needs, unit.lazy } do
            for key in next, keys do
                if not seen[key] and all[key] and all[key].module then
                    seen[key], queue[#queue + 1] = true, all[key]
                end
            end
        end
    end
    return seen[a.key] and seen[b.key] or false
end

---Whether one script is, or requires, both units. It may override what its own modules declare.
---@param all tide.Units
---@param a tide.Unit
---@param b tide.Unit
---@return boolean
local function same_script(all, a, b)
    if includes(all, all["@" .. a.script], a, b) then return true end
    for _, unit in next, all do
        if not unit.module and includes(all, unit, a, b) then return true end
    end
    return false
end

local CLASHES = {
    systems = { " both declare the system '", "'; rename one" },
    types = { " declare the type '", "' differently; declare it once, in a module that both require" },
}

---The first clash that involves a unit that has just run, as a message.
---@param all tide.Units
---@param claims tide.Claims
---@param ran table<string, true>
---@return string?
function units.clash(all, claims, ran)
    for _, unit in ipairs(units.in_order(all, ran)) do
        local rivals = claims:rivals(all, unit)
        for _, other in ipairs(units.in_order(all, rivals)) do
            if not same_script(all, unit, other) then
                local over = rivals[other.key]
                return unit.path .. " and " .. other.path .. table.concat(CLASHES[over.what], over.name)
            end
        end
    end
    return nil
end

---Adds to `keys` all that must run again with them: whatever requires one, and a module whose declaration one overrode,
---since the override may be gone.
---@param all tide.Units
---@param claims tide.Claims
---@param keys table<string, true>
function units.spread(all, claims, keys)
    local users = {}
    for key, unit in next, all do
        for _, needs in ipairs { unit.needs, unit.lazy } do
            for needed in next, needs do
                users[needed] = users[needed] or {}
                users[needed][key] = true
            end
        end
    end
    local queue = tables.keys(keys)
    for _, key in ipairs(queue) do
        local affected = all[key].module and users[key] or {}
        for rival in next, claims:rivals(all, all[key]) do
            affected[rival] = affected[rival] or all[rival].module and true
        end
        for other in next, affected do
            if not keys[other] then
                keys[other], queue[#queue + 1] = true, other
            end
        end
    end
end

---Calls `declare` for every system and observer, in the order in which a fresh start would first come to each.
---@param all tide.Units
---@param new_place fun(): integer for a module that no top level requires any more
---@param declare fun(handle: integer, place: integer)
function units.replay(all, new_place, declare)
    local seen, outermost = {}, {}
    local function run(step, place)
        if seen[step] then return end
        seen[step] = true
        if type(step) == "number" then return declare(step, place) end
        for _, inner in ipairs(all[step] and all[step].steps or {}) do
            run(inner, place)
        end
    end
    for _, unit in next, all do
        if unit.place then outermost[#outermost + 1] = unit end
    end
    table.sort(outermost, function(a, b) return a.place < b.place end)
    for _, unit in ipairs(outermost) do
        run(unit.key, unit.place)
    end
    for _, unit in ipairs(units.in_order(all, all)) do
        for _, key in ipairs(tables.keys(unit.lazy)) do
            if not seen[key] then run(key, new_place()) end
        end
    end
end

---Every system, type or condition that some unit declares, by name. The latest unit wins.
---@param all tide.Units
---@param what "systems"|"types"|"conditions"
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
