-- lua/meta/ describes every function of the module, and no other.
local ecs = require "ecs"
local lu = require "luaunit"

local function annotated(prefix)
    local names = {}
    local files <close> = assert(io.popen "cat lua/meta/*.lua")
    for line in files:lines() do
        names[#names + 1] = line:match("^function " .. prefix .. "([%w_]+)")
    end
    table.sort(names)
    return names
end

local function functions_of(methods)
    local names = {}
    for name, value in pairs(methods) do
        if type(value) == "function" and not name:find "^__" then names[#names + 1] = name end
    end
    table.sort(names)
    return names
end

function Test_every_function_is_annotated()
    local world = ecs.new_world()
    local Tag = world:tag "Tag"
    lu.assertEquals(annotated "ecs%.", functions_of(ecs))
    for prefix, object in pairs {
        ["World:"] = world,
        ["Query[.:]"] = world:query { Tag },
        ["System:"] = world:system { name = "idle", run = function() end },
        ["Phase:"] = world:phase "update",
        ["Observer:"] = world:observe(Tag, "add", function() end),
    } do
        lu.assertEquals(annotated(prefix), functions_of(debug.getmetatable(object).__index))
    end
end

os.exit(lu.LuaUnit.run(), true)
