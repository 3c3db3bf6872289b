-- Which entities a query matches, and what a loop visits while the world changes.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num, Mark

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
    Mark = w:tag "Mark"
end

-- Entities numbered 1 to count.
local function crowd(count)
    local ids = {}
    for i = 1, count do
        ids[i] = w:spawn { Num = { n = i } }
    end
    return ids
end

-- The three ways to loop, which treat changes of structure alike.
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

function T.test_terms_and_filters()
    local Other = w:tag "Other"
    local a, b, c = w:spawn { Num = { n = 1 } }, w:spawn { Num = {}, Mark = true }, w:spawn { Other = true }
    eq(w:query({ with = { Num }, without = { Mark } }):entities(), { a })
    lu.assertItemsEquals(w:query({ any = { Mark, Other } }):entities(), { b, c })
    eq({ w:query({ Mark, ecs.optional(Other), Num }):first() }, { b, true, nil, w:get(b, Num) })
    eq({ w:query({ Other, ecs.optional(Num) }):first() }, { c, true })
    lu.assertNil(w:query({ Other, Num }):first())
    eq({ w:query({ Num }):destroy_all(), w:entities() }, { 2, { c } })
end

function T.test_bad_queries()
    local many = {}
    for i = 1, 33 do
        many[i] = w:tag("T" .. i)
    end
    for text, description in pairs {
        ["unknown key 'whith'"] = { Num, whith = { Mark } },
        ["nil at position 2"] = { Num, nil, Mark },
        ["`with` must be a table"] = { with = Mark },
        parents_first = { Num, order = "random" },
        ["at most 32"] = many,
    } do
        raises(text, w.query, w, description)
    end
    many[33] = nil
    eq(select("#", w:query(many):count(), w:spawn(), w:query({ table.unpack(many, 1, 2) }):first()), 3)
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

function T.test_a_loop_visits_an_entity_whose_component_came_back_and_ends_at_a_restore()
    local ids, q, turns = w:spawn_many(3, { Num = {} }), w:query { Num }, 0
    for _ in q:iter() do
        turns = turns + 1
        for _, e in ipairs(ids) do
            w:remove(e, Num)
            w:set(e, Num)
        end
    end
    for _ in q:iter() do
        turns = turns + 1
        w:restore(w:snapshot())
    end
    eq(turns, 4)
end

support.run("loops", T)
