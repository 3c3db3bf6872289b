-- What number fields hold, and what a refused write says and leaves.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
end

function T.test_integers_hold_their_range_and_nothing_more()
    for kind, range in pairs {
        i8 = { -128, 127 },
        u8 = { 0, 255 },
        i16 = { -32768, 32767 },
        u16 = { 0, 65535 },
        i32 = { -(1 << 31), (1 << 31) - 1 },
        u32 = { 0, (1 << 32) - 1 },
    } do
        local name = "Of_" .. kind
        w:component(name, { v = kind })
        local r = w:get(w:spawn { [name] = { v = range[1] } }, name)
        eq(r.v, range[1])
        r.v = range[2] + 0.0
        for _, bad in ipairs { range[1] - 1, range[2] + 1, (1 << 32) + 9, 2.5, 0 / 0, math.huge, 2.0 ^ 63 } do
            raises(name .. ".v", function() r.v = bad end)
        end
        eq({ r.v, math.type(r.v) }, { range[2], "integer" })
    end
end

function T.test_wide_numbers_floats_and_bytes_read_back()
    w:component("V", { i = "i64", u = "u64", f = "f32", d = "f64", s = "string" })
    local bytes = "a\0b\255" .. ("x"):rep(70000)
    local r = w:get(w:spawn { V = { i = math.mininteger, u = math.maxinteger, f = 0.1, d = 3, s = bytes } }, "V")
    eq({ r.i, r.u }, { math.mininteger, math.maxinteger })
    eq(r.f, (string.unpack("f", string.pack("f", 0.1))))
    eq({ r.d, math.type(r.d) }, { 3, "float" })
    lu.assertTrue(r.s == bytes)
    r.i = (1 << 53) + 1
    eq(r.i, (1 << 53) + 1)
end

function T.test_a_misspelt_field_gives_the_line_and_the_name()
    local e = w:spawn { Num = {} }
    for _, line in ipairs {
        "w:get(e, 'Num').nn = 1",
        "local _ = w:get(e, 'Num').nn",
        "w:set(e, 'Num', { nn = 1 })",
        "w:patch(e, 'Num', { nn = 1 })",
        "w:spawn { Num = { nn = 1 } }",
    } do
        local script = assert(load("local w, e = ..." .. ("\n"):rep(736) .. line, "@level.lua"))
        lu.assertStrContains(raises("Num.nn", function() script(w, e) end), "737")
    end
end

function T.test_a_rejected_call_changes_nothing()
    w:component("Pair", { a = "u8", z = "u8" })
    local e = w:spawn { Num = { n = 1 }, Pair = { a = 1, z = 2 } }
    local before = w:hash()
    raises("Pair.z", function() w:spawn { Num = {}, Pair = { z = 256 } } end)
    raises("Pair.z", function() w:spawn_many(3, { Num = {}, Pair = { z = 256 } }) end)
    raises("Pair.z", function() w:set(e, { Num = { n = 9 }, Pair = { a = 9, z = 256 } }) end)
    raises("Pair.z", function() w:patch(e, "Pair", { a = 9, z = 256 }) end)
    raises("Pair.a", function() w:patch(e, "Pair", { a = 256, z = 9 }) end)
    lu.assertError(w.spawn, w, { Num = {}, Nothing = {} })
    lu.assertError(w.query, w, { "Nothing" })
    eq({ w:count(), w:get(e, Num).n, ecs.copy(w:get(e, "Pair")) }, { 1, 1, { a = 1, z = 2 } })
    eq(w:hash(), before)
end

support.run("numbers", T)
