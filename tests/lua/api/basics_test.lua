-- Values, errors, entities, references, queries, loops, systems and resources.
local lu = require "luaunit"
local ecs = require "ecs"
local support = require "api.support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
end

-- Entities numbered 1 to count.
local function crowd(count)
    local ids = {}
    for i = 1, count do
        ids[i] = w:spawn { Num = { n = i } }
    end
    return ids
end

-- The three ways to loop, which rule 2 treats alike.
local function in_every_loop(check)
    for _, loop in ipairs {
        function(body)
            for e, v in w:query { Num }:iter() do
                body(e, v)
            end
        end,
        function(body) w:query { Num }:each(body) end,
        function(body)
            w:system { name = "loop", query = { Num }, each = body }
            w:step(1)
        end,
    } do
        T.setUp()
        check(loop)
    end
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

function T.test_dead_ids_stay_dead_and_harmless()
    local dead, seen = w:spawn { Num = {} }, {}
    eq({ w:destroy(dead), w:destroy(dead) }, { true, false })
    seen[dead] = true
    for _ = 1, 70000 do
        local e = w:spawn()
        assert(math.type(e) == "integer" and not seen[e], "an id came back")
        seen[e] = true
        w:destroy(e)
    end
    local heir = w:spawn { Num = { n = 7 } }
    for _, e in ipairs { dead, false } do
        local id = e or nil
        lu.assertNil((w:get(id, Num)))
        eq({ w:has(id, Num), w:alive(id), w:remove(id, Num), w:destroy(id) }, { false, false, false, false })
        for _, call in ipairs { "set", "add", "patch" } do
            lu.assertError(w[call], w, id, Num, { n = 1 })
        end
    end
    eq({ w:entities(), w:get(heir, Num).n }, { { heir }, 7 })
end

function T.test_a_reference_follows_its_entity_and_dies_with_it()
    local Extra, ids = w:component("Extra", { k = "f64" }), crowd(600)
    local kept, removed, destroyed = w:get(ids[600], Num), w:get(ids[2], Num), w:get(ids[3], Num)
    w:system { name = "idle", query = { Num, Extra }, each = function() end }
    eq({ kept.n, removed.n, destroyed.n }, { 600, 2, 3 })
    w:remove(ids[2], Num)
    for i = 3, 500 do
        w:destroy(ids[i])
    end
    w:set(ids[600], Extra)
    w:spawn_many(3000, { Num = { n = -1 }, Extra = {} })
    w:step(1)
    collectgarbage()
    kept.n = kept.n + 1
    eq(w:get(ids[600], Num).n, 601)
    for _, stale in ipairs { removed, destroyed } do
        raises("Num", function() return stale.n end)
        raises("Num", function() stale.n = 1 end)
    end
end

function T.test_a_loop_skips_what_stopped_matching()
    in_every_loop(function(loop)
        local ids, visited = crowd(600), {}
        loop(function(e, v)
            lu.assertTrue(w:alive(e))
            visited[#visited + 1] = e
            local twin = ids[601 - v.n]
            if v.n % 2 == 0 then
                w:destroy(twin)
            else
                w:remove(twin, Num)
            end
            lu.assertFalse(w:has(twin, Num))
        end)
        eq(#visited, 300)
        lu.assertItemsEquals(w:query { Num }:entities(), visited)
    end)
end

function T.test_a_loop_ignores_newcomers_and_never_repeats()
    in_every_loop(function(loop)
        local Moved, ids, visits, outsider = w:tag("Moved"), crowd(300), {}, w:spawn()
        loop(function(e, v)
            assert(v.n > 0, "visited a newcomer")
            visits[#visits + 1] = e
            w:set(e, Moved)
            w:remove(e, Num)
            w:set(e, Num, { n = 1 })
            w:set(outsider, Num)
            eq(w:get(w:spawn { Num = { n = -1 } }, Num).n, -1)
        end)
        table.sort(visits)
        table.sort(ids)
        eq(visits, ids)
    end)
end

function T.test_loops_nest_and_can_be_abandoned()
    crowd(5)
    local q, total = w:query { Num }, 0
    for _ = 1, 300 do
        for _, v in q:iter() do
            if v.n > 0 then break end
        end
        lu.assertError(q.each, q, function() error("stop") end)
    end
    w:step(1)
    for _, a in q:iter() do
        for _, b in q:iter() do
            total = total + a.n * b.n
        end
    end
    eq(total, 225)
end

function T.test_a_loop_spans_frames_in_a_coroutine()
    local ids, seen = crowd(400), {}
    w:system { name = "idle", query = { Num }, each = function() end }
    local resume = coroutine.wrap(function()
        for e, v in w:query { Num }:iter() do
            assert(not seen[e] and ids[v.n] == e)
            seen[e] = true
            coroutine.yield(v.n)
        end
    end)
    local turns = 0
    for n in resume do
        turns = turns + 1
        w:destroy(ids[401 - n])
        w:spawn { Num = {} }
        w:step(1)
    end
    eq(turns, 200)
end

function T.test_whole_world_calls_raise_inside_callbacks()
    local e, snap, refused = w:spawn { Num = { n = 3 } }, w:snapshot(), 0
    local function try()
        for _, call in ipairs {
            function() w:step(1) end,
            function() w:close() end,
            function() w:restore(snap) end,
            function() w:reload_scripts() end,
            function() w:component("Num", { n = "i32", more = "f32" }) end,
        } do
            if not pcall(call) then refused = refused + 1 end
        end
        lu.assertTrue(w:component("Num", { n = "i32" }) == Num)
    end
    w:query { Num }:each(try)
    w:system { name = "try", run = try }
    w:step(1)
    w:observe(Num, "replace", try)
    w:set(e, Num, { n = 4 })
    eq({ refused, w:frame(), ecs.copy(w:get(e, Num)) }, { 15, 1, { n = 4 } })
end

function T.test_resources()
    local fields = { points = { "i32", default = 5 }, title = "string" }
    local score = w:resource("Score", fields)
    score.points = score.points + 1
    eq(w:resource("Score", fields).points, 6)
    w:set_resource("Score", { title = "new" })
    eq({ ecs.copy(score), w:resources().Score.title, w:count() }, { { points = 5, title = "new" }, "new", 0 })
    w:remove_resource("Score")
    lu.assertNil((w:resource("Score")))
    raises("Score", function() return score.points end)
end

function T.test_callbacks_outlive_the_coroutine_that_declared_them()
    local added = 0
    coroutine.wrap(function()
        w:system { name = "grow", query = { Num }, each = function(_, v) v.n = v.n + #tostring(v.n) end }
        w:observe(Num, "add", function() added = added + 1 end)
    end)()
    collectgarbage()
    collectgarbage()
    local e = w:spawn { Num = { n = 10 } }
    w:step(1)
    eq({ added, w:get(e, Num).n }, { 1, 12 })
end

support.run("basics", T)
