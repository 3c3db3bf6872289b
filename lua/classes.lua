-- Gives the objects of a reloaded module's classes their new methods.
--
-- A class is a table that the module's value leads to, and that has a metamethod or a function from the module's file.
-- It is known from one run to the next by its paths, such as ".states.Idle", or "^Idle" for a local that a function
-- uses. After a reload, whatever has an old class as its metatable gets the new one. The old class gets the new methods
-- too, since it may be reached in other ways, as in `setmetatable({}, { __index = Class })`.

local native = require "native"
local tables = require "tables"

---@alias tide.Lineage table<table, string[]> the paths of a module's classes of every run, weakly

local classes = {}

local WEAK_KEYS = { __mode = "k" }

---The file of the module in which each class was first found. Other modules may hold it too.
---@type table<table, string>
local homes = setmetatable({}, WEAK_KEYS)

---@return tide.Lineage
function classes.lineage() return setmetatable({}, WEAK_KEYS) end

---@param candidate table
---@param file string? if given, a function from that file will do in place of a metamethod
---@return boolean
local function is_class(candidate, file)
    for key, value in next, candidate do
        if native.is_metamethod(key) or file and native.defined_in(value, file) then return true end
    end
    return false
end

---Whether it has a function from that file, or takes its methods from a table that has.
---@param candidate table
---@param file string
---@return boolean
local function has_methods(candidate, file)
    local index = rawget(candidate, "__index")
    for _, holder in ipairs { candidate, type(index) == "table" and index or nil } do
        for _, value in next, holder do
            if native.defined_in(value, file) then return true end
        end
    end
    return false
end

---Finds the classes that a module keeps to itself: in the locals that its functions use, and as its tables' metatables.
---@param exported (table|function)[] what the module's value leads to by fields
---@param paths table<table|function, string[]> theirs, to which those of the classes are added
---@param file string
---@param is_own fun(value: any): boolean
---@return table[]
local function find_private(exported, paths, file, is_own)
    local queue, private, links, named = {}, {}, {}, {}
    for i, held in ipairs(exported) do
        queue[i] = held
    end
    local function meet(holder, step, held, name)
        local is_table = is_own(held)
        if not (is_table or native.defined_in(held, file)) then return end
        if name then named[name] = (named[name] == nil or rawequal(named[name], held)) and held end
        if not paths[held] then
            if is_table and not has_methods(held, file) then return end
            queue[#queue + 1], paths[held], private[held] = held, {}, true
        end
        if private[held] then links[#links + 1] = { holder = holder, step = step, held = held, name = name } end
    end
    for _, holder in ipairs(queue) do
        if type(holder) == "function" then
            local index, name, held = 1, native.upvalue(holder, 1)
            while name do
                meet(holder, "^" .. name, held, name)
                index, name, held = index + 1, native.upvalue(holder, index + 1)
            end
        else
            local fields = {}
            for key, held in next, holder do
                if type(key) == "string" and (type(held) == "function" or is_own(held)) then fields[key] = held end
            end
            for _, key in ipairs(tables.keys(fields)) do
                meet(holder, "." .. key, fields[key])
            end
            meet(holder, "<metatable>", getmetatable(holder))
        end
    end
    -- A local's name survives edits to the functions that use it, but it identifies the class only if it is unique.
    local found = {}
    for _, link in ipairs(links) do
        if link.name and named[link.name] then paths[link.held][1] = paths[link.held][1] or link.step end
    end
    for _, link in ipairs(links) do
        table.insert(paths[link.held], paths[link.holder][1] .. link.step)
    end
    for _, held in ipairs(queue) do
        if private[held] and type(held) == "table" then found[#found + 1] = held end
    end
    return found
end

---Finds the classes of a module that has just run, and adds them to its lineage.
---@param unit tide.Unit
---@param value any what the module gave
---@param is_foreign fun(value: table): boolean whether a table is known not to be the module's own
---@return table<string, table> classes by path
function classes.find(unit, value, is_foreign)
    local found = {}
    local is_factory = native.defined_in(value, unit.path)
    if not is_factory and (type(value) ~= "table" or (homes[value] or unit.path) ~= unit.path) then return found end
    local queue, paths = { not is_factory and value or nil }, { [value] = { "" } }
    local function is_own(held)
        return type(held) == "table" and (homes[held] or unit.path) == unit.path and not is_foreign(held)
    end
    local function add(holder, step, held)
        if not paths[held] then
            queue[#queue + 1], paths[held] = held, {}
        end
        table.insert(paths[held], paths[holder][1] .. step)
    end
    -- An edit may shift a list's indices, so an index identifies only a table that no named field leads to.
    local named, listed = 0, 0
    while listed < #queue do
        while named < #queue do
            named = named + 1
            local holder, inner = queue[named], {}
            for key, held in next, holder do
                if type(key) == "string" and not native.is_metamethod(key) and is_own(held) then inner[key] = held end
            end
            for _, key in ipairs(tables.keys(inner)) do
                add(holder, "." .. key, inner[key])
            end
        end
        listed = listed + 1
        local taken = {}
        for key, held in next, queue[listed] do
            if type(key) == "number" and is_own(held) and not paths[held] then
                local name = rawget(held, "__name") or rawget(held, "name")
                local step = type(name) == "string" and not taken[name] and name or key
                taken[step] = true
                add(queue[listed], "[" .. step .. "]", held)
            end
        end
    end
    for _, private in ipairs(find_private(is_factory and { value } or queue, paths, unit.path, is_own)) do
        queue[#queue + 1] = private
    end
    for _, candidate in ipairs(queue) do
        if is_class(candidate, unit.path) then
            homes[candidate], unit.lineage[candidate] = unit.path, paths[candidate]
            for _, path in ipairs(paths[candidate]) do
                found[path] = candidate
            end
        end
    end
    return found
end

---Finds the new class for an old one that had these paths. They may lead to different classes, once an alias such as
---`default = Idle` has changed. Then the class that all of its own paths lead to wins, or else the one with the most.
---@param unit tide.Unit
---@param paths string[]
---@return table?
local function successor(unit, paths)
    local votes, best, most = {}, nil, 0
    for _, path in ipairs(paths) do
        local class = unit.classes[path]
        if class then
            votes[class] = (votes[class] or 0) + 1 / #unit.lineage[class]
            if votes[class] > most then
                best, most = class, votes[class]
            end
        end
    end
    return best
end

---Data that the old class has stays, since a script may have kept the table for it.
---@param old table
---@param new table
---@param file string
local function forward(old, new, file)
    for key, value in next, old do
        if native.defined_in(value, file) or native.is_metamethod(key) then rawset(old, key, rawget(new, key)) end
    end
    for key, value in next, new do
        if type(value) == "function" or rawget(old, key) == nil then rawset(old, key, value) end
    end
    setmetatable(old, getmetatable(new))
end

---@param ran tide.Unit[] the units that have run again
function classes.renew(ran)
    local successors = {}
    for _, unit in ipairs(ran) do
        for old, paths in next, unit.lineage do
            local new = successor(unit, paths)
            if new and not rawequal(new, old) then
                forward(old, new, unit.path)
                -- A module that is only a table of functions has no objects, so there is no need to search for them.
                if is_class(old) then successors[old] = new end
            end
        end
    end
    if next(successors) then native.replace_metatables(successors) end
end

return classes
