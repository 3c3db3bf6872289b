-- The `require` that scripts see. It is Lua's own, but for the Lua files that a tracked unit asks for, which become
-- units too. Searchers are not enough for that: they never hear of a module that is already loaded.
--
-- `package.loaded` belongs to the state, so worlds in one state share a module, and each watches it for itself. One
-- that is out of date, or whose top level used a world, runs again for the next world that requires it.

local classes = require "classes"
local native = require "native"
local tables = require "tables"

---@class tide.Origin one run of a module; it outlasts its world, and keeps nothing alive
---@field held any[] the module's value, weakly
---@field text string
---@field bound boolean whether its top level used the world
---@field needs table<string, true>
---@field lineage tide.Lineage
---@field uses table<string, tide.Origin> of the modules that it required, by name

local modules = {
    ---@type table<string, tide.Origin> by name
    origins = {},
}

local WEAK = { __mode = "v" }

---The values of loaded modules that have no Lua file, so that they are looked for only once.
---@type table<string, any>
local fileless = setmetatable({}, WEAK)

---Where a module is now, if its file has gone and another has its name.
---@param scripts tide.Scripts
---@param unit tide.Unit
---@return string?
function modules.moved(scripts, unit)
    if not unit.module or scripts.sources:has(unit.path) then return nil end
    return (scripts.sources:find(unit.module, unit.script))
end

---@param scripts tide.Scripts
---@param name string
---@param script string
---@return string? path
---@return string? text
local function locate(scripts, name, script)
    if native.preload[name] or native.is_library(name) then return nil end
    local sources, old = scripts.sources, scripts.units["=" .. name]
    local path, candidates
    if old then
        path = modules.moved(scripts, old) or old.path
    else
        path, candidates = sources:find(name, script)
    end
    if not path then
        -- If this fails a reload, creating the file is the fix.
        for _, candidate in ipairs(scripts.attempt and not native.loaded[name] and candidates or {}) do
            sources:open(candidate)
        end
        return nil
    end
    sources:open(path)
    local text = sources.files[path].text
    if not text or native.is_binary(text) then return nil end
    return path, text
end

---Returns the run that made the value in `package.loaded`, or nil if Lua's own `require` made it.
---@param name string
---@return tide.Origin?
local function origin_of(name)
    local origin, value = modules.origins[name], native.loaded[name]
    return origin and value and rawequal(origin.held[1], value) and origin or nil
end

---Whether this world may take a module from that run, in place of running it.
---@param scripts tide.Scripts
---@param name string
---@param origin tide.Origin
---@param script string
---@return boolean
local function fits(scripts, name, origin, script)
    local own = scripts.units["=" .. name]
    if origin ~= origin_of(name) then return false end
    if own then return own.origin == origin end
    if origin.bound then return false end
    local _, text = locate(scripts, name, script)
    if text and text ~= origin.text then return false end
    for used_name, used in next, origin.uses do
        if not fits(scripts, used_name, used, script) then return false end
    end
    return true
end

---@param scripts tide.Scripts
---@param unit tide.Unit
---@param value any
local function find_classes(scripts, unit, value)
    local package = native.loaded.package
    unit.classes = classes.find(
        unit,
        value,
        function(held) return scripts.is_state[held] or rawequal(held, native.loaded._G) or rawequal(held, package) end
    )
end

---Tracks a module that was loaded before this world asked for it.
---@param scripts tide.Scripts
---@param name string
---@param script string
local function adopt(scripts, name, script)
    local value = native.loaded[name]
    if not value or scripts.units["=" .. name] or rawequal(fileless[name], value) then return end
    local path, text = locate(scripts, name, script)
    if not (path and text) then
        fileless[name] = value
        return
    end
    local unit, origin = scripts:track(path, text, name, script), origin_of(name)
    unit.lineage = origin and origin.lineage or unit.lineage
    find_classes(scripts, unit, value)
    if not origin then return end
    unit.value, unit.origin, unit.needs = value, origin, origin.needs
    for _, key in ipairs(tables.keys(unit.needs)) do
        adopt(scripts, native.tail(key), script)
    end
end

---Runs a module's file and stores its value as `require` does. Returns its path, or nil if it has no Lua file.
---@param scripts tide.Scripts
---@param name string
---@param script string
---@param lazily boolean? whether a function has asked for it, and no top level
---@return string?
function modules.load(scripts, name, script, lazily)
    local path, text = locate(scripts, name, script)
    if not (path and text) then return nil end
    local unit, uses = scripts:track(path, text, name, script), {}
    if lazily then unit.place = unit.place or native.serial(scripts.world) end
    native.loaded[name] = native.loaded[name] and false
    local value = scripts:run(unit, name, path)
    if value == nil then value = native.loaded[name] or true end
    for key in next, unit.needs do
        local used = scripts.units[key]
        if used and used.module then uses[used.module] = used.origin end
    end
    local held = setmetatable({ value }, WEAK)
    unit.value, unit.origin =
        value, { held = held, text = text, bound = unit.bound, needs = unit.needs, uses = uses, lineage = unit.lineage }
    find_classes(scripts, unit, value)
    native.loaded[name], modules.origins[name] = value, unit.origin
    return path
end

---Called by `require` with the running world's scripts. Returns a path if it loaded the module.
---@param scripts tide.Scripts
---@param name string
---@param caller string? the path of the file that called
---@return string?
function modules.require(scripts, name, caller)
    local unit = scripts.current or scripts.units[scripts.keys[caller]]
    if not unit then return nil end
    if scripts.current then
        scripts:note_need("=" .. name)
    else
        unit.lazy["=" .. name] = true
    end
    local own, origin = scripts.units["=" .. name], origin_of(name)
    if not native.loaded[name] or origin and not own and not fits(scripts, name, origin, unit.script) then
        return (modules.load(scripts, name, unit.script, not scripts.current)) -- a tail call would show in tracebacks
    end
    if origin and own and own.origin then
        -- Another world may have run it since.
        native.loaded[name], modules.origins[name] = own.value, own.origin
    end
    adopt(scripts, name, unit.script)
    return nil
end

return modules
