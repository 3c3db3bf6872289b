-- Objects outlive the module of their class, and run its new methods.
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals

TestClasses = { setUp = support.setUp, tearDown = support.tearDown }

local function class(name, speed)
    return ("local C = {} C.__index = C function C:speed() return %s end %s = C "):format(speed, name)
end

local function start(module)
    support.write("ai", module)
    support.load("game", "w:state('game').Ai = require 'ai'")
    return support.world:state "game"
end

local function edit(module)
    support.write("ai", module)
    support.reloads(1)
end

function TestClasses.test_objects_of_every_age_have_the_newest_class()
    local function version(n) return class("local Ai", n) .. "return Ai" end
    local game, objects = start(version(0)), {}
    for n = 1, 3 do
        table.insert(objects, setmetatable({ age = n }, game.Ai))
        edit(version(n))
        for age, object in ipairs(objects) do
            eq({ object:speed(), object.age }, { n, age })
            lu.assertIs(getmetatable(object), game.Ai)
        end
    end
end

function TestClasses.test_objects_are_found_in_components_closures_and_coroutines()
    local w, game = support.world, start(class("local Ai", 1) .. "return Ai")
    w:component("Brain", { ai = "any" })
    local e = w:spawn { Brain = { ai = setmetatable({}, game.Ai) } }
    local thinker = coroutine.wrap(function()
        local object = setmetatable({}, game.Ai)
        coroutine.yield()
        return object
    end)
    thinker()
    edit(class("local Ai", 2) .. "return Ai")
    lu.assertIs(getmetatable(w:get(e, "Brain").ai), game.Ai)
    lu.assertIs(getmetatable(thinker()), game.Ai)
end

function TestClasses.test_nested_classes_inheritance_and_aliases()
    local function version(n, default)
        local text = "local M = { kinds = {} } " .. class("M.kinds.Slow", n) .. class("M.kinds.Quick", 10 * n)
        return text
            .. "M.Child = setmetatable({}, M.kinds.Quick) M.Child.__index = M.Child "
            .. ("M.default = M.kinds.%s return M"):format(default)
    end
    local Ai = start(version(1, "Slow")).Ai
    local slow, quick = setmetatable({}, Ai.kinds.Slow), setmetatable({}, Ai.kinds.Quick)
    local child = setmetatable({}, Ai.Child)
    edit(version(2, "Quick"))
    eq({ slow:speed(), quick:speed(), child:speed() }, { 2, 20, 20 })
end

function TestClasses.test_classes_in_a_list_go_by_their_name_or_else_their_place()
    local function version(n, first)
        local declared = class("local Bat", n) .. class("local Rat", n + 1) .. class("local Owl", n + 2)
        return declared
            .. ("Bat.name, Owl.name = 'bat', 'owl' return { %s, Rat, %s }"):format(
                first,
                first == "Bat" and "Owl" or "Bat"
            )
    end
    local game = start(version(10, "Bat"))
    local bat, rat = setmetatable({}, game.Ai[1]), setmetatable({}, game.Ai[2])
    edit(version(20, "Owl"))
    eq({ bat:speed(), rat:speed() }, { 20, 21 })
end

function TestClasses.test_a_class_behind_a_private_metatable()
    local text = "local M = {} %s function M.new() return setmetatable({}, { __index = M }) end return M"
    local object = start(text:format "function M:old() end function M:speed() return 1 end").Ai.new()
    edit(text:format "function M:speed() return 2 end M.reach = 5")
    eq({ object:speed(), object.reach, object.old }, { 2, 5 })
end

for name, text in pairs {
    a_local = class("local Ai", "%d") .. "return { new = function() return setmetatable({}, Ai) end }",
    a_factory = class("local Ai", "%d") .. "return function() return setmetatable({}, Ai) end",
    a_helper = class("local Ai", "%d")
        .. "local function make() return setmetatable({}, Ai) end "
        .. "return { new = function() return make() end }",
    a_base = class("local Base", "%d")
        .. "local Ai = setmetatable({}, Base) Ai.__index = Ai "
        .. "function Ai.new() return setmetatable({}, Ai) end return Ai",
    a_name_used_twice = "local M = {} do " .. class("local Ai", 0) .. "function M.a() return Ai end end do " .. class(
        "local Ai",
        "%d"
    ) .. "function M.new() return setmetatable({}, Ai) end end return M",
} do
    TestClasses["test_a_private_class_behind_" .. name] = function()
        local Ai = start(text:format(1)).Ai
        local object = type(Ai) == "function" and Ai() or Ai.new()
        for n = 2, 3 do
            edit(text:format(n))
            eq(object:speed(), n)
        end
    end
end

function TestClasses.test_data_and_other_modules_classes_are_left_alone()
    support.write("walker", class("local Walker", 1) .. "return Walker")
    support.write("flier", class("local Flier", 9) .. "return Flier")
    local text = "require 'walker' require 'flier' return { Base = require %q, stock = { gold = %d } }"
    local Ai = start(text:format("walker", 1)).Ai
    local walker = setmetatable({}, Ai.Base)
    edit(text:format("flier", 2))
    eq({ walker:speed(), Ai.stock.gold }, { 1, 1 })
end

function TestClasses.test_a_failed_reload_leaves_the_old_methods()
    local object = setmetatable({}, start(class("local Ai", 1) .. "return Ai").Ai)
    support.write("ai", class("local Ai", 2) .. "return Ai")
    support.write("game", "require 'ai' error 'late'")
    support.reload_fails "late"
    eq(object:speed(), 1)
end

os.exit(lu.LuaUnit.run(), true)
