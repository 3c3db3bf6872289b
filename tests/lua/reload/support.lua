-- Scratch scripts and modules for the tests of loading and reloading.
local ecs = require "ecs"
local lu = require "luaunit"

local support = { HEAD = 'local ecs = require "ecs" local w = ecs.world() ' }

local search_path = package.path
local stem, paths, modules

function support.setUp()
    stem, paths, modules = os.tmpname(), {}, {}
    package.path = stem .. "_?.lua;" .. search_path
    support.world = ecs.new_world()
    return support.world
end

function support.tearDown()
    package.path = search_path
    support.world:close()
    os.remove(stem)
    for path in pairs(paths) do
        os.remove(path)
    end
    for name in pairs(modules) do
        package.loaded[name] = nil
    end
end

-- Where the script or the module of that name is.
function support.path(name)
    local path = ("%s_%s.lua"):format(stem, name)
    paths[path], modules[name] = true, true
    return path
end

function support.write_bytes(path, text)
    local file = assert(io.open(path, "wb"))
    assert(file:write(text))
    assert(file:close())
    return path
end

-- The text sees `ecs` and its world `w`, and begins on line 1.
function support.write(name, text) return support.write_bytes(support.path(name), support.HEAD .. text) end

function support.load(name, text) support.world:load_script(support.write(name, text)) end

-- A system that logs `value`, an expression, each time it runs.
function support.logger(name, value, more)
    local text = "w:system { name = %q, %s run = function() table.insert(w:state 'log', %s) end } "
    return text:format(name, more or "", value or ("%q"):format(name))
end

-- Returns what was logged since the last call.
function support.log()
    local log = support.world:state "log"
    local copy = table.move(log, 1, #log, 1, {})
    table.move({}, 1, #log, 1, log)
    return copy
end

function support.step()
    support.world:step(1)
    return support.log()
end

local function contains_all(message, ...)
    for _, text in ipairs { ... } do
        lu.assertStrContains(message, text)
    end
    return message
end

function support.reload_fails(...)
    local count, message = support.world:reload_scripts()
    lu.assertNil(count)
    return contains_all(message, ...)
end

function support.reloads(count) lu.assertEquals({ support.world:reload_scripts() }, { count }) end

function support.raises(fn, ...)
    local ok, message = pcall(fn)
    lu.assertFalse(ok, "expected an error")
    return contains_all(message, ...)
end

return support
