-- Puts into words what a reload changed, for the host's callback.

local native = require "native"
local tables = require "tables"
local units = require "units"

---@param lines string[]
---@param label string
---@param names string[]
local function add_list(lines, label, names)
    if #names > 0 then lines[#lines + 1] = label .. ": " .. table.concat(names, ", ") end
end

---@param lines string[]
---@param before tide.Units
---@param after tide.Units
---@param ran table<string, true>
local function add_systems(lines, before, after, ran)
    local old, new, declared = units.declared(before, "systems"), units.declared(after, "systems"), {}
    for _, unit in ipairs(units.in_order(after, ran)) do
        for name in next, unit.systems do
            declared[name] = true
        end
    end
    local added, replaced, removed = {}, {}, {}
    for _, name in ipairs(tables.keys(declared)) do
        table.insert(old[name] and replaced or added, name)
    end
    for _, name in ipairs(tables.keys(old)) do
        if not new[name] then removed[#removed + 1] = name end
    end
    add_list(lines, "systems replaced", replaced)
    add_list(lines, "systems added", added)
    add_list(lines, "systems removed", removed)
end

---@param lines string[]
---@param type_name string
---@param old tide.Shape
---@param new tide.Shape
local function add_parts(lines, type_name, old, new)
    local kept = {}
    for _, name in ipairs(tables.keys(new)) do
        local part, place = new[name], name == "" and type_name or type_name .. "." .. name
        local former = old[name] and name or part.was
        local was = former and old[former]
        if not was then
            lines[#lines + 1] = place .. " added"
        else
            ---@cast former string
            kept[former] = true
            if former ~= name then lines[#lines + 1] = place .. " renamed from " .. former end
            if was.type ~= part.type then
                lines[#lines + 1] = place .. " changed from " .. was.type .. " to " .. part.type
            elseif was.detail ~= part.detail then
                lines[#lines + 1] = place .. " changed"
            end
        end
    end
    for _, name in ipairs(tables.keys(old)) do
        local dormant = old[""].type == "struct" and ", its values kept dormant" or ""
        if not kept[name] then lines[#lines + 1] = type_name .. "." .. name .. " dropped" .. dormant end
    end
end

---@param before tide.Units
---@param after tide.Units
---@param ran table<string, true>
---@param seconds number
---@return string
return function(before, after, ran, seconds)
    local paths = {}
    for _, unit in ipairs(units.in_order(after, ran)) do
        paths[#paths + 1] = unit.path
    end
    local lines = { "reloaded " .. table.concat(paths, ", ") .. " in " .. native.milliseconds(seconds) }
    add_systems(lines, before, after, ran)
    local old, new, added, left = units.declared(before, "types"), units.declared(after, "types"), {}, {}
    for _, name in ipairs(tables.keys(new)) do
        local former = new[name][""].was
        if old[name] then
            add_parts(lines, name, old[name], new[name])
        elseif former and old[former] and not new[former] then
            lines[#lines + 1] = name .. " renamed from " .. former
            add_parts(lines, name, old[former], new[name])
            old[former] = nil
        else
            added[#added + 1] = name
        end
    end
    for _, name in ipairs(tables.keys(old)) do
        if not new[name] then left[#left + 1] = name end
    end
    add_list(lines, "types newly declared", added)
    add_list(lines, "types no longer declared, whose values stay", left)
    return table.concat(lines, "\n  ")
end
