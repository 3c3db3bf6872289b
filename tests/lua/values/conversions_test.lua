-- What each kind of type reads as and accepts, and what its errors say.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises, keys = lu.assertEquals, support.raises, support.keys
local T = {}
local w, Vec

function T.setUp()
    w = ecs.new_world()
    Vec = w:struct("Vec", { x = "i32", y = { "i32", default = 9 } })
end

local function one(fields, value) return support.one(w, fields, value) end

local function refuses(ref, key, value, text)
    raises(text, function() ref[key] = value end)
end

function T.test_messages_give_the_line_the_path_the_value_and_the_remedy()
    local c = one { hp = "i32", bag = ecs.list(Vec), by = ecs.map("string", Vec), small = "u8" }
    local script = assert(load("local c = ...\nc.hp = 7.5", "@game.lua"))
    eq(raises("C.hp", script, c), "game.lua:2: C.hp is i32 and cannot hold 7.5; use // or math.floor")
    refuses(c, "small", -1, "C.small is u8 and cannot hold -1; its range is 0 to 255")
    refuses(c, "bag", { {}, { x = "1" } }, "C.bag[2].x is i32 and cannot hold '1'")
    refuses(c, "by", { key = { z = 1 } }, "C.by['key'].z: Vec has no field 'z' (it has x, y)")
    c.bag:push {}
    refuses(c.bag[1], "x", true, "C.bag[1].x is i32 and cannot hold true")
    raises("C.bag[1].z", function() return c.bag[1].z end)
    raises("C.bag[2].x", c.bag.push, c.bag, { x = 0.5 })
end

function T.test_the_error_among_several_is_that_of_the_lowest_key()
    local fields, wrong, unknown = {}, {}, {}
    for i = 10, 60 do
        fields["f" .. i], wrong["f" .. i], unknown["T" .. i] = "u8", -i, {}
    end
    w:component("Wide", fields)
    raises("Wide.f10 ", w.spawn, w, { Wide = wrong })
    raises("'T10'", w.spawn, w, unknown)
    raises("Bad.f10", w.component, w, "Bad", wrong)
    raises("'T10'", w.system, w, unknown)
end

function T.test_strings_and_numbers_never_convert()
    local c, e = one { i = "i32", f = "f64", s = "string", b = "bool", to = "entity" }
    for key, value in pairs { i = "1", f = "1.5", s = 1, b = 0, to = tostring(e) } do
        refuses(c, key, value, "C." .. key)
        raises("C." .. key, w.set, w, e, "C", { [key] = value })
    end
    for _, key in ipairs { "i", "f", "s", "b" } do
        refuses(c, key, nil, "C." .. key)
    end
    lu.assertError(w.get, w, tostring(e), "C")
    lu.assertError(w.step, w, "1")
    lu.assertError(w.random, w, "3")
    lu.assertError(w.set_name, w, e, 5)
end

function T.test_u64_wraps_and_f32_overflows()
    local c = one { u = "u64", i = "i64", f = "f32" }
    c.u, c.f = -1, 1e39
    eq({ c.u, c.f }, { -1, math.huge })
    c.u = 2.0 ^ 63
    eq(c.u, math.mininteger)
    refuses(c, "u", 2.0 ^ 64, "C.u")
    refuses(c, "i", 2.0 ^ 63, "C.i")
end

function T.test_an_entity_field_holds_a_dead_id_or_nil()
    local c = one { to = "entity", all = ecs.list("entity") }
    local dead = w:spawn()
    w:destroy(dead)
    c.to, c.all = dead, { nil, dead }
    eq({ c.to, #c.all, c.all[1], c.all[2] }, { dead, 2, nil, dead })
    eq(keys(c.all), { 1, 2 })
    c.to = nil
    lu.assertNil(c.to)
    for _, bad in ipairs { 0, -1, 1.5, false, 1 << 53 } do
        refuses(c, "to", bad, "C.to")
    end
end

function T.test_values_may_have_metatables()
    local c, e = one { at = Vec, l = ecs.list("i32"), m = ecs.map("string", Vec) }
    local class = { y = 4, length = function() end }
    class.__index = class
    local counted = { __len = function() return 3 end, __index = function(_, i) return i * 10 end }
    local proxy = { __pairs = function() return next, { k = setmetatable({}, class) } end }
    c.at, c.l, c.m = setmetatable({ x = 1 }, class), setmetatable({}, counted), setmetatable({}, proxy)
    eq(ecs.copy(c), { at = { x = 1, y = 4 }, l = { 10, 20, 30 }, m = { k = { x = 0, y = 4 } } })
    w:set(e, setmetatable({ C = setmetatable({ l = setmetatable({ 5 }, class) }, {}) }, {}))
    eq(ecs.copy(c.l), { 5 })
    refuses(c, "at", setmetatable({ z = 1 }, class), "C.at.z")
    refuses(c, "l", setmetatable({}, { __len = function() return 1 << 40 end }), "limit")
end

function T.test_values_may_be_references_of_any_world_or_like_shape()
    local c = one({ at = Vec, l = ecs.list("i32"), wide = ecs.list("f64") }, { at = { x = 3 }, l = { 1, 2 } })
    local other = ecs.new_world()
    local far = support.one(other, { x = "i64" }, { x = 7 })
    c.wide = c.l
    c.l = c.l
    c.at = far
    eq(ecs.copy(c), { at = { x = 7, y = 9 }, l = { 1, 2 }, wide = { 1, 2 } })
    other:close()
    refuses(c, "at", far, "closed")
    refuses(c, "at", c, "C.at.at")
end

function T.test_what_is_left_out_takes_its_default()
    local c, e = one({ at = { Vec, default = { x = 5, y = 6 } }, row = ecs.array(Vec, 2), n = "i32" }, { n = 1 })
    eq(ecs.copy(c.at), { x = 5, y = 6 })
    c.row = { { x = 1, y = 1 }, { x = 2, y = 2 } }
    c.row = { { x = 3 } }
    eq(ecs.copy(c.row), { { x = 3, y = 9 }, { x = 0, y = 9 } })
    w:set(e, "C", { at = { x = 1 } })
    eq({ ecs.copy(c.at), c.n }, { { x = 1, y = 6 }, 0 })
end

function T.test_a_sequence_has_no_other_keys_and_no_gaps()
    local c = one { l = ecs.list("i32"), links = ecs.list("entity"), s = ecs.set("string") }
    refuses(c, "l", { 1, n = 2 }, "the key 'n'")
    refuses(c, "l", { 1, nil, 3 }, "C.l[2]")
    refuses(c, "links", { [1 << 40] = 1 }, "C.links")
    refuses(c, "s", { a = true }, "C.s")
    local cycle = {}
    cycle[1] = cycle
    refuses(c, "l", cycle, "C.l[1]")
end

function T.test_list_methods_take_arguments_as_those_of_table_do()
    local l, plain = one({ l = ecs.list("i32") }).l, {}
    for _, call in ipairs {
        { "remove" },
        { "remove", 0 },
        { "remove", 1 },
        { "insert", 5 },
        { "insert", 1, 6 },
        { "insert", 3, 7 },
        { "insert", 5, 8 },
        { "insert", 0, 8 },
        { "insert", 1, 2, 3 },
        { "insert" },
        { "remove", 4 },
        { "remove", 5 },
        { "remove", 0 },
        { "remove", 1.5 },
        { "sort" },
        { "remove", 1 },
        { "sort", function(a, b) return a > b end },
        { "remove" },
    } do
        local ok, got = pcall(l[call[1]], l, table.unpack(call, 2))
        local expected_ok, expected = pcall(table[call[1]], plain, table.unpack(call, 2))
        eq({ ok, ok and got, ecs.copy(l) }, { expected_ok, expected_ok and expected, plain }, call[1])
    end
end

function T.test_lists_append_swap_and_clear()
    local l = one({ l = ecs.list("string") }).l
    l[#l + 1] = "a"
    l:push "b"
    table.insert(l, "c")
    l:swap(1, 3)
    eq({ table.concat(l), l[0], l[4] }, { "cba" })
    refuses(l, 5, "e", "C.l[5] is out of range")
    raises("C.l[4]", l.swap, l, 1, 4)
    raises("push", function() return l.pop end)
    l:clear()
    eq(#l, 0)
end

function T.test_sort_is_stable_and_an_error_in_it_changes_nothing()
    local l, plain = one({ l = ecs.list(Vec) }).l, {}
    for i = 1, 200 do
        plain[i] = { x = i * 37 % 11, y = i }
        l:push(plain[i])
    end
    raises("order function", l.sort, l)
    raises("stop", l.sort, l, function(a) return a.y < 150 or error "stop" end)
    eq(ecs.copy(l), plain)
    l:sort(function(a, b) return a.x < b.x end)
    table.sort(plain, function(a, b) return a.x < b.x or a.x == b.x and a.y < b.y end)
    eq(ecs.copy(l), plain)
    raises("changed while", l.sort, l, function() l:push {} end)
end

function T.test_enums_count_from_zero_or_default_to_their_lowest()
    local Listed, Keyed = w:enum("Listed", { "b", "a" }), w:enum("Keyed", { a = 5, z = -2, huge = 1 << 40 })
    local c = one { listed = Listed, keyed = Keyed }
    eq({ Listed.members, Keyed.members.huge, c.listed, c.keyed }, { { b = 0, a = 1 }, 1 << 40, "b", "z" })
    c.listed, c.keyed = 1, 1 << 40
    eq({ c.listed, c.keyed }, { "a", "huge" })
    refuses(c, "listed", "c", "C.listed: Listed has no member 'c' (it has b, a)")
end

function T.test_pairs_on_flags_gives_each_name_and_its_boolean()
    local c, seen = one({ can = w:flags("Can", { "swim", "fly" }) }, { can = { "fly" } }), {}
    for name, on in pairs(c.can) do
        seen[#seen + 1] = { name, on }
    end
    eq({ seen, ecs.copy(c.can) }, { { { "swim", false }, { "fly", true } }, { "fly" } })
    refuses(c.can, "fly", 1, "C.can.fly")
    raises("C.can.run", function() return c.can.run end)
end

function T.test_sixty_four_flags()
    local names = {}
    for i = 1, 64 do
        names[i] = "f" .. i
    end
    local c = one({ all = w:flags("All", names) }, { all = { "f64" } })
    c.all.f1 = true
    eq(ecs.copy(c.all), { "f1", "f64" })
    names[65] = "f65"
    raises("More.f65", w.flags, w, "More", names)
end

function T.test_variants()
    local c = one { shape = w:variant("Shape", { { "dot", Vec }, { "radius", "f32" } }) }
    eq({ ecs.case(c.shape), c.shape.dot.y, c.shape.radius, keys(c.shape) }, { "dot", 9, nil, { "dot" } })
    c.shape.radius = 2
    eq({ ecs.case(c.shape), ecs.copy(c.shape), c.shape.dot }, { "radius", { radius = 2 } })
    c.shape = { dot = { x = 1 } }
    refuses(c, "shape", {}, "one case")
    refuses(c, "shape", { dot = {}, radius = 1 }, "one case")
    refuses(c.shape, "radius", "wide", "C.shape.radius")
    raises("no case 'box'", function() return c.shape.box end)
    raises("not a variant", ecs.case, c)
    eq(ecs.copy(c.shape), { dot = { x = 1, y = 9 } })
end

function T.test_map_keys_of_each_kind()
    local Mood, e = w:enum("Mood", { "calm", "angry" }), w:spawn()
    local c =
        one { u = ecs.map("u8", Vec), mood = ecs.map(Mood, Vec), who = ecs.set("entity"), s = ecs.map("string", Vec) }
    c.u[2.0], c.mood[1], c.who[e], c.s["a\0b"] = { x = 1 }, { x = 2 }, true, { x = 3 }
    eq({ c.u[2].x, c.mood.angry.x, c.mood[1].x, c.who[e], c.s["a\0b"].x }, { 1, 2, 2, true, 3 })
    eq({ keys(c.mood), #c.s, c.u[300], c.who[nil], c.s.a }, { { "angry" }, 1 })
    refuses(c.u, 300, {}, "C.u's key")
    refuses(c.who, e, 1, "C.who")
    refuses(c, "mood", { calm = {}, [0] = {} }, "twice")
    raises("C.u", function() return c.u["2"] end)
    raises("Bad.m", w.struct, w, "Bad", { m = ecs.map("f32", "i32") })
end

function T.test_a_map_keeps_its_order_through_overwrites_and_deletes_in_pairs()
    local m, seen = one({ m = ecs.map("string", "i32") }, { m = { a = 1, b = 2, c = 3, d = 4 } }).m, {}
    for key, value in pairs(m) do
        seen[#seen + 1] = key .. value
        m.a, m.b, m.d = 10, nil, 40
        if key == "c" then m.c = nil end
    end
    eq({ seen, keys(m) }, { { "a1", "c3", "d40" }, { "a", "d" } })
end

function T.test_equal()
    local fields = { f = "f32", s = ecs.set("i32"), m = ecs.map("i32", "f64"), x = "any" }
    local a = one(fields, { f = 0.1, s = { 1, 2 }, m = { 0 / 0 }, x = { 1, { 2 } } })
    local b = one(fields, { f = 0.1, s = { 2, 1 }, m = { 0 / 0 }, x = { 1, { 2 } } })
    local plain = { f = 0.1, s = { 2, 1 }, m = { 0 / 0 }, x = { 1, { 2 } } }
    lu.assertTrue(
        ecs.equal(a, b) and ecs.equal(a, plain) and ecs.equal({ a, 1 }, { b, 1.0 }) and ecs.equal(0 / 0, 0 / 0)
    )
    b.x[2][1], plain.extra = 3, true
    lu.assertFalse(ecs.equal(a, b) or ecs.equal(a, plain) or ecs.equal(a, 1) or ecs.equal({ 1 }, { 1, 2 }))
    local left, right = {}, {}
    left.next, right.next = left, { next = right }
    lu.assertTrue(ecs.equal(left, right))
end

function T.test_readonly_is_deep_but_does_not_bind_set_or_patch()
    local fields = { at = { Vec, readonly = true }, l = { ecs.list(Vec), readonly = true }, free = Vec }
    local c, e = one(fields, { l = { {} } })
    refuses(c.at, "x", 1, "C.at.x is readonly")
    refuses(c.l[1], "x", 1, "C.l[1].x is readonly")
    for _, method in ipairs { "push", "remove", "clear", "sort" } do
        raises("C.l is readonly", c.l[method], c.l)
    end
    w:patch(e, "C", { at = { x = 1 } })
    for _, term in ipairs { ecs.readonly "C", ecs.optional(ecs.readonly "C"), ecs.readonly(ecs.optional "C") } do
        local _, seen = w:query({ term }):first()
        refuses(seen.free, "x", 1, "C.free.x is readonly")
        eq(seen.at.x, 1)
    end
    local Fixed = w:component("Fixed", { n = "i32" }, { readonly = true })
    refuses(w:get(w:spawn { Fixed = {} }, Fixed), "n", 1, "Fixed.n is readonly")
end

function T.test_names_too_long_for_lua_to_intern()
    local long = ("n"):rep(60)
    w:component(long, { [long] = "i32" })
    local ref = w:get(w:spawn { [("n"):rep(60)] = { [("n"):rep(60)] = 4 } }, ("n"):rep(60))
    ref[("n"):rep(60)] = ref[("n"):rep(60)] + 1
    eq(ref[long], 5)
    raises("no field", function() return ref[long .. "\0"] end)
end

function T.test_large_values_are_copied_whole()
    local plain = {}
    for i = 1, 5000 do
        plain[i] = { x = i, y = -i }
    end
    local c = one({ l = ecs.list(Vec), a = ecs.array(Vec, 5000) }, { l = plain, a = plain })
    lu.assertTrue(ecs.equal(ecs.copy(c), { l = plain, a = plain }))
end

support.run("values", T)
