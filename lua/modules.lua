-- The `require` that scripts see. It is Lua's own, but for the Lua files that a tracked unit asks for, which become
-- units too. Searchers are not enough for that: they never hear of a module that is already loaded.
--
-- `package.loaded` belongs to the state, so worlds in one state share modules, and each watches them for itself.

local native = require "native"
local tables = require "tables"

local modules = {}

---How each module was last loaded, for the next world that requires it.
---@type table<string, { value: any, text: string, needs: table<string, true> }>
local origins = {}

---The values of loaded modules that have no Lua file, so that they are looked for only once.
---@type table<string, any>
local fileless = setmetatable({}, { __mode = "v" })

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
        path = old.path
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
    local unit, origin = scripts:track(path, text, name, script), origins[name]
    if not (origin and rawequal(origin.value, value)) then return end
    unit.text, unit.needs = origin.text, tables.copy(origin.needs)
    scripts.sources.edited = scripts.sources.edited or origin.text ~= text
    for _, key in ipairs(tables.keys(unit.needs)) do
        adopt(scripts, native.tail(key), script)
    end
end

---Runs a module's file and stores its value as `require` does. Returns its path, or nil if it has no Lua file.
---@param scripts tide.Scripts
---@param name string
---@param script string
---@return string?
function modules.load(scripts, name, script)
    local path, text = locate(scripts, name, script)
    if not (path and text) then return nil end
    local unit = scripts:track(path, text, name, script)
    local value = scripts:run(unit, name, path)
    if value == nil then value = native.loaded[name] or true end
    native.loaded[name] = value
    origins[name] = { value = value, text = text, needs = unit.needs }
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
    local wanted = scripts.current and unit.needs or unit.lazy
    wanted["=" .. name] = true
    if not native.loaded[name] then return modules.load(scripts, name, unit.script) end
    adopt(scripts, name, unit.script)
    return nil
end

return modules
