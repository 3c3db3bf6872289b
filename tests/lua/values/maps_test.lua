-- Maps under change, and the objects that can be stored in a struct.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq = lu.assertEquals
local T = {}
local w

function T.setUp() w = ecs.new_world() end

local function position(list, value)
    for i, other in ipairs(list) do
        if other == value then return i end
    end
end

-- The model is the list of the keys in order, and a loop's is the list of those that it has still to give.
function T.test_loops_over_a_changing_map_give_the_keys_that_stayed()
    for seed = 1, 30 do
        math.randomseed(seed)
        local kind, range = ({ "i32", "u8", "i64", "string" })[seed % 4 + 1], math.random(4, 200)
        local map, order, loops = w:resource("R" .. seed, { m = ecs.map(kind, "i32") }).m, {}, {}
        for turn = 1, 1500 do
            local key, roll = math.random(range), math.random(10)
            key = kind == "string" and "k" .. key or key
            eq(map[key] ~= nil, position(order, key) ~= nil)
            if roll <= (turn // 300 % 2 == 0 and 5 or 2) then
                map[key] = turn
                order[position(order, key) or #order + 1] = key
            elseif roll <= 7 then
                map[key] = nil
                for _, keys in pairs { order, table.unpack(loops) } do
                    if position(keys, key) then table.remove(keys, position(keys, key)) end
                end
            else
                local at = math.random(math.min(#loops + 1, 3))
                loops[at] = loops[at] or { next = pairs(map), table.unpack(order) }
                local expected = table.remove(loops[at], 1)
                eq((loops[at].next()), expected)
                if expected == nil then table.remove(loops, at) end
            end
            eq(#map, #order)
        end
    end
end

function T.test_a_loop_over_a_map_that_is_replaced_gives_each_key_once()
    local c, e = support.one(w, { m = ecs.map("i32", "i32") })
    for _, replace in ipairs {
        function(copy) w:patch(e, "C", { m = copy }) end,
        function(copy) c.m = copy end,
        function() w:restore(w:snapshot()) end,
    } do
        c.m = {}
        for key = 40, 1, -1 do
            c.m[key] = key
            if key > 5 then c.m[key] = nil end
        end
        local given = {}
        for key in pairs(c.m) do
            given[#given + 1] = key
            replace(ecs.copy(c.m))
        end
        table.sort(given)
        eq(given, { 1, 2, 3, 4, 5 })
    end
end

local function garbage(action)
    action()
    collectgarbage()
    collectgarbage "stop"
    local before = collectgarbage "count"
    action()
    local made = (collectgarbage "count" - before) * 1024
    collectgarbage "restart"
    return made
end

function T.test_taking_one_key_of_a_large_map_does_not_list_them_all()
    local set = w:resource("R", { s = ecs.set "i32" }).s
    for i = 1, 10000 do
        set[i] = true
    end
    lu.assertTrue(garbage(function() set[pairs(set)()] = nil end) < 2000)
    eq({ #set, (pairs(set)()) }, { 9998, 3 })
end

function T.test_an_object_is_stored_by_its_own_fields_unless_it_has_pairs_or_inherits_some()
    local c = support.one(w, { v = w:struct("Vec", { x = "i32", y = "i32" }) })
    for expected, object in pairs {
        [2] = setmetatable({ x = 1, y = 2 }, { __index = { y = 9 } }),
        [3] = setmetatable({ x = 1 }, { __index = { y = 3 } }),
        [4] = setmetatable({ x = 1, y = 9 }, { __pairs = function() return next, { x = 1, y = 4 } end }),
    } do
        c.v = object
        eq({ c.v.y, w:get(w:spawn { C = { v = object } }, "C").v.y }, { expected, expected })
    end
end

support.run("containers", T)
