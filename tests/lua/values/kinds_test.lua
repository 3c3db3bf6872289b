-- Enums, flags, variants, containers, `any`, attributes, handles, equal and copy.
local lu = require "luaunit"
local ecs = require "ecs"
local support = require "support"

local eq, raises, keys = lu.assertEquals, support.raises, support.keys
local T = {}
local w, Vec

function T.setUp()
    w = ecs.new_world()
    Vec = w:struct("Vec", { x = "i32", y = "i32" })
end

local function one(fields, value) return support.one(w, fields, value) end

function T.test_enum()
    local c = one({
        mood = w:enum("Mood", { "calm", { "angry", label = "Angry" } }),
        gear = w:enum("Gear", { low = 1, high = 5 }),
    }, { gear = 5 })
    eq({ c.mood, c.gear }, { "calm", "high" })
    c.mood, c.gear = "angry", "low"
    for _, bad in ipairs { "High", 3, "5", true } do
        raises("C.gear", function() c.gear = bad end)
    end
    eq({ c.mood, c.gear }, { "angry", "low" })
end

function T.test_flags()
    local c = one({ can = w:flags("Can", { "swim", "fly", "dig" }) }, { can = { "fly" } })
    local function state() return { c.can.swim, c.can.fly, c.can.dig } end
    eq(state(), { false, true, false })
    c.can.dig, c.can.fly = true, false
    eq(state(), { false, false, true })
    c.can = { "swim", "fly" }
    lu.assertError(function() c.can = { "dig", "run" } end)
    lu.assertError(function() c.can.run = true end)
    eq(state(), { true, true, false })
end

function T.test_array()
    local c = one({ a = ecs.array("u8", 3), z = "u8" }, { a = { 4, 5, 6 }, z = 9 })
    c.a[3] = 7
    for _, index in ipairs { 0, -1, 4, 1.5, (1 << 32) + 1 } do
        lu.assertError(function() c.a[index] = 1 end)
    end
    raises("C.a", function() c.a = { 1, 2, 3, 4 } end)
    raises("C.a", function() c.a = { 1, 2, 256 } end)
    local seen = {}
    for i, v in ipairs(c.a) do
        seen[i] = v
    end
    eq({ seen, #c.a, c.z, c.a[4], c.a[(1 << 32) + 1] }, { { 4, 5, 7 }, 3, 9 })
end

function T.test_fields_and_array_slots_keep_their_value_once_overwritten()
    local c = one({ a = Vec, b = Vec, row = ecs.array(Vec, 2) }, { a = { x = 1 }, b = { x = 2 } })
    local a, slot, spare = c.a, c.row[1], ecs.copy(c.a)
    c.a = c.b
    c.b = spare
    c.row[1] = c.a
    c.row[1].y = 5
    eq({ a.x, a.y, c.b.x, slot.x, slot.y }, { 1, 0, 1, 0, 0 })
end

function T.test_list_element_references_cannot_be_written_once_displaced()
    local c = one({ l = ecs.list(Vec) }, { l = { { x = 1 }, { x = 2 }, { x = 3 }, { x = 4 } } })
    local first, second, third, fourth = c.l[1], c.l[2], c.l[3], c.l[4]
    c.l[1] = { x = 10 }
    eq(first.x, 1)
    local taken = c.l:remove(2)
    for _, stale in ipairs { second, third, fourth } do
        lu.assertError(function() stale.x = 0 end)
    end
    eq({ taken.x, taken.y }, { 2, 0 })
    eq(ecs.copy(c.l), { { x = 10, y = 0 }, { x = 3, y = 0 }, { x = 4, y = 0 } })
end

function T.test_sorting_structs()
    local c = one({ l = ecs.list(Vec) }, { l = { { x = 3 }, { x = 1 }, { x = 4 }, { x = 2 } } })
    table.sort(c.l, function(a, b) return a.x < b.x end)
    eq({ c.l[1].x, c.l[2].x, c.l[3].x, c.l[4].x }, { 1, 2, 3, 4 })
    c.l = { { x = 3 }, { x = 1 }, { x = 2 } }
    c.l:sort(function(a, b) return a.x > b.x end)
    eq({ c.l[1].x, c.l[2].x, c.l[3].x }, { 3, 2, 1 })
end

function T.test_map()
    local c = one(
        { m = ecs.map("string", Vec), n = ecs.map("i32", "bool") },
        { m = { pear = { x = 1 }, apple = {}, fig = {} }, n = { [10] = true, [-3] = false, [9] = true } }
    )
    eq({ keys(c.m), keys(c.n), c.n[-3] }, { { "apple", "fig", "pear" }, { -3, 9, 10 }, false })
    local apple = c.m.apple
    c.m.date = { x = 4 }
    c.m.apple = nil
    c.m.apple = { x = 7 }
    lu.assertError(function() apple.x = 1 end)
    lu.assertError(function() c.m.bad = { x = "1" } end)
    lu.assertError(function() c.m[1] = {} end)
    eq({ keys(c.m), c.m.apple.x, c.m.bad }, { { "fig", "pear", "date", "apple" }, 7 })
end

function T.test_set()
    local c = one({ s = ecs.set("string") }, { s = { "a", "b", "a" } })
    c.s.c = true
    c.s.a = nil
    eq({ keys(c.s), c.s.b, c.s.a }, { { "b", "c" }, true })
end

function T.test_defaults_are_zero_or_given_and_never_shared()
    local a = one {
        b = "bool",
        i = "i16",
        f = "f32",
        s = "string",
        e = "entity",
        v = Vec,
        m = ecs.map("i32", "i32"),
        l = { ecs.list("i32"), default = { 1 } },
        bag = { "any", default = { coins = 1 } },
    }
    a.l:push(2)
    a.bag.coins = 9
    local ids = w:spawn_many(2, { C = {} })
    w:get(ids[1], "C").bag.coins = 8
    eq(
        ecs.copy(w:get(ids[2], "C")),
        { b = false, i = 0, f = 0, s = "", v = { x = 0, y = 0 }, m = {}, l = { 1 }, bag = { coins = 1 } }
    )
end

function T.test_attributes()
    local c = one({
        { "id", "i32", readonly = true, default = 7 },
        { "hp", "i32", min = 0, max = 10, tooltip = "Life", meta = { unit = "hearts" } },
    })
    raises("C.id", function() c.id = 8 end)
    c.hp = -50
    local hp = w:type("C").fields[2]
    eq({ c.id, c.hp, hp.min, hp.max, hp.tooltip, hp.meta.unit }, { 7, -50, 0, 10, "Life", "hearts" })
    for _, field in ipairs { { "i32", defualt = 1 }, { "u8", default = 256 }, "i33" } do
        raises("Bad.v", function() w:component("Bad", { v = field }) end)
        lu.assertNil((w:type("Bad")))
    end
end

function T.test_equal_copy_and_identity()
    local value = { at = { x = 1, y = 2 }, path = { { x = 3, y = 4 } }, by = { k = 1.5 } }
    local a, e = one({ at = Vec, path = ecs.list(Vec), by = ecs.map("string", "f32") }, value)
    local b = w:get(w:spawn { C = a }, "C")
    lu.assertTrue(a == w:get(e, "C") and a.at == w:get(e, "C").at and a ~= b and a ~= a.at)
    lu.assertTrue(ecs.equal(a, b) and ecs.equal(a, value) and ecs.equal(value, b))
    local copy = ecs.copy(a)
    b.path[1].y, value.at.x = 5, 6
    lu.assertFalse(ecs.equal(a, b) or ecs.equal(a, value))
    lu.assertItemsEquals(keys(a), { "at", "path", "by" })
    lu.assertIsString(tostring(a))
    w:destroy(e)
    eq(copy, { at = { x = 1, y = 2 }, path = { { x = 3, y = 4 } }, by = { k = 1.5 } })
end

support.run("types", T)
