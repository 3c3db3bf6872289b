-- The values of a dropped field return to the element that they were in, wherever it has gone meanwhile.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local w, bag

local function declare(extra)
    local fields = { name = "string", id = "i32", wear = "i32" }
    for name, type in pairs(extra or {}) do
        fields[name] = type
    end
    w:struct("Item", fields)
end

local function by_falling_id(a, b) return a.id > b.id end

local function wear_all()
    for _, item in ipairs(bag.items) do
        item.wear = item.wear + 5
    end
end

-- Items 1 to 4, whose prices of 10 to 40 lie dormant.
local function start(named, type)
    w = ecs.new_world()
    declare { price = "i32" }
    w:component("Bag", { items = type or ecs.list "Item" })
    local items = {}
    for id = 1, 4 do
        items[id] = { name = named and "item " .. id or "", id = id, price = 10 * id }
    end
    bag = w:get(w:spawn { Bag = { items = items } }, "Bag")
    declare()
end

local function prices()
    declare { price = "i32" }
    local found = {}
    for i, item in ipairs(bag.items) do
        found[i] = item.price
    end
    return table.concat(found, " ")
end

TestDormant = {}

function TestDormant.test_values_follow_elements_that_move_and_change()
    for want, move in pairs {
        ["10 20 30 40"] = function() end,
        ["40 30 20 10"] = function(items) table.sort(items, by_falling_id) end,
        ["20 30 40"] = function(items) table.remove(items, 1) end,
        ["10 40 30"] = function(items) items[2] = items:remove() end,
        ["0 10 20 30 40"] = function(items) items:insert(1, { id = 9, name = "new" }) end,
        ["10 20 30 0"] = function(items) items[4] = { id = 9, name = "new" } end,
    } do
        for case = 0, 3 do
            start(case & 1 == 0)
            move(bag.items)
            if case & 2 == 0 then wear_all() end
            eq(prices(), want)
        end
    end
end

function TestDormant.test_values_follow_the_slots_of_an_array()
    start(false, ecs.array("Item", 4))
    table.sort(bag.items, by_falling_id)
    eq(prices(), "40 30 20 10")
end

function TestDormant.test_values_follow_through_other_migrations()
    start(true)
    bag.items:swap(1, 4)
    declare { weight = "f32" }
    bag.items:remove(2)
    declare { id = "i64" }
    bag.items:sort(function(a, b) return a.id < b.id end)
    eq(prices(), "10 30 40")
end

function TestDormant.test_values_follow_inside_a_list_that_lies_dormant_itself()
    start(true)
    bag.items:swap(1, 2)
    w:component("Bag", { gold = "i32" })
    declare { weight = "f32" }
    w:component("Bag", { items = ecs.list "Item" })
    eq(prices(), "20 10 30 40")
end

function TestDormant.test_new_elements_of_an_emptied_list_inherit_nothing()
    start(false)
    bag.items:clear()
    declare { weight = "f32" }
    bag.items:push {}
    eq(prices(), "0")
end

function TestDormant.test_elements_that_cannot_be_told_apart_take_the_default()
    start(false)
    for _, item in ipairs(bag.items) do
        item.id = 0
    end
    bag.items:remove(1)
    eq(prices(), "0 0 0")
end

os.exit(lu.LuaUnit.run(), true)
