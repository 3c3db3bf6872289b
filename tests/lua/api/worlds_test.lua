-- Worlds as a whole, and the finer points of entities and resources.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "api.support"

local eq, raises, collect = lu.assertEquals, support.raises, support.collect
local T = {}
local w, Num, Mark

function T.setUp()
    w = ecs.new_world()
    Num, Mark = w:component("Num", { n = "i32" }), w:tag "Mark"
end

function T.test_ecs_world_is_the_one_that_is_running()
    local default, seen = ecs.world(), {}
    local function note() seen[#seen + 1] = ecs.world() end
    local inner = ecs.new_world()
    inner:observe(inner:tag "Ping", "add", note)
    w:system {
        name = "s",
        query = { Num },
        run = function()
            inner:spawn { Ping = true }
            coroutine.wrap(note)()
        end,
        each = function()
            note()
            error "stop"
        end,
    }
    w:spawn { Num = {} }
    lu.assertError(w.step, w, 1)
    w:query({ Num }):each(note)
    note()
    eq(seen, { inner, w, w, w, default })
    default:close()
    eq(ecs.world():count(), 0)
end

function T.test_options()
    ecs.new_world({ threads = 2, compile = false }):close()
    local wrong = { ["'thread'"] = { thread = 2 }, ["not -1"] = { threads = -1 }, compile = { compile = 1 } }
    for text, options in pairs(wrong) do
        raises(text, ecs.new_world, options)
    end
end

function T.test_everything_of_a_closed_world_raises()
    local e = w:spawn { Num = {} }
    local ref, q, system = w:get(e, Num), w:query { Num }, w:system { name = "s", run = print }
    local observer, iterator = w:observe(Num, "add", print), q:iter()
    do
        local _ <close> = w
    end
    w:close()
    for name, method in pairs(debug.getmetatable(w).__index) do
        if name ~= "close" then lu.assertError(method, w, e, Num) end
    end
    raises("closed", function() return ref.n end)
    raises("closed", function() return Num.fields end)
    for method, self in pairs { [q.count] = q, [system.info] = system, [observer.remove] = observer, [iterator] = 0 } do
        raises("closed", method, self)
    end
end

function T.test_a_dropped_world_is_collected_whatever_refers_to_it_from_within()
    local weak = setmetatable({}, { __mode = "v" })
    local function make()
        local own = ecs.new_world()
        local function mention() return own end
        local Box = own:component("Box", { v = { "any", meta = { own } } })
        own:system { name = "s", query = { Box }, each = mention, when = mention }
        own:observe(Box, "add", mention)
        own:on_error(mention)
        local e = own:spawn { Box = { v = { own, own:snapshot(), own:query { Box } } } }
        own:step(1)
        weak[1] = own
        return own:get(e, Box)
    end
    local held = { make() }
    collect()
    lu.assertIs(held[1].v[1], weak[1])
    table.remove(held)
    collect()
    eq(weak, {})
end

function T.test_code_that_is_replaced_or_removed_is_let_go()
    local weak = setmetatable({}, { __mode = "v" })
    local function closure(name)
        local fn = function() return name end
        weak[name] = fn
        return fn
    end
    w:system { name = "s", run = closure "replaced" }
    w:system { name = "s", run = closure "kept" }
    w:system({ name = "t", query = { Num }, each = closure "removed" }):remove()
    w:observe(Num, "add", closure "observer"):remove()
    pcall(w.system, w, { name = "u", after = { "u" }, run = closure "refused" })
    collect()
    eq(support.keys(weak), { "kept" })
end

function T.test_what_belongs_to_another_world_raises()
    local other = ecs.new_world()
    local Far, e = other:component("Num", { n = "i32" }), w:spawn { Num = {} }
    for _, method in ipairs { "get", "has", "set", "add", "remove" } do
        raises("another world", w[method], w, e, Far)
    end
    raises("another world", w.spawn, w, { [Far] = {} })
    raises("another world", w.type, w, Far)
    raises("another world", w.system, w, { name = "s", query = other:query { Far }, each = print })
    raises("':'", w.spawn, { Num = {} })
end

function T.test_step_refuses_a_bad_dt()
    for _, dt in ipairs { -1, 0 / 0, math.huge, false } do
        raises("dt", w.step, w, dt)
    end
    raises("max_steps", w.set_fixed_step, w, 1, 0)
    lu.assertError(w.set_fixed_step, w, 0)
    eq({ w:frame(), w:time() }, { 0, 0 })
end

function T.test_random_is_like_that_of_math_and_replays()
    local function draws() return { w:random(), w:random(6), w:random(-3, 3), w:random(0) } end
    local snapshot, first = w:snapshot(), draws()
    eq({ math.type(first[1]), math.type(first[4]), w:random(5, 5), w:random(1) }, { "float", "integer", 5, 1 })
    w:restore(snapshot)
    eq(draws(), first)
    w:seed(1)
    lu.assertNotEquals(draws(), first)
    w:seed(0)
    raises("empty", w.random, w, 2, 1)
    raises("integer", w.random, w, 1.5)
    raises("two", w.random, w, 1, 2, 3)
    eq(draws(), first)
end

function T.test_memory_by_type()
    local before = w:memory()
    w:spawn_many(10000, { Num = {} })
    local after = w:memory()
    lu.assertTrue(after.types.Num - before.types.Num >= 40000 and after.total > after.types.Num)
    eq(after.types.Mark, before.types.Mark)
end

function T.test_spawn_many_refuses_absurd_counts()
    for _, count in ipairs { -1, 1 << 40, 1.5, "2" } do
        raises("number of entities", w.spawn_many, w, count, {})
    end
    eq({ w:spawn_many(0, { Num = {} }), #w:spawn_many(2), w:count() }, { {}, 2, 2 })
end

function T.test_tags_are_switched_with_booleans()
    local e = w:spawn { [Mark] = false }
    eq({ w:inspect(e), w:add(e, Mark), w:add(e, Mark), w:inspect(e) }, { {}, true, false, { Mark = true } })
    w:set(e, Mark, false)
    lu.assertNil(w:get(e, Mark))
    w:set(e, { Mark = {} })
    lu.assertTrue(w:get(e, Mark))
    w:set(e, { Mark = false, Num = { n = 2 } })
    eq(support.keys(w:inspect(e)), { "Num" })
    raises("Num", w.set, w, e, Num, false)
    raises("twice", w.spawn, w, { Num = {}, [Num] = {} })
    raises("not as a list", w.spawn, w, { Mark })
end

function T.test_add_keeps_what_is_there_and_patch_merges()
    local Body = w:component("Body", { at = w:struct("At", { x = "i32", y = "i32" }), l = ecs.list "i32" })
    local e = w:spawn { Body = { at = { x = 1, y = 2 }, l = { 1, 2 } } }
    w:add(e, Body, {})
    w:patch(e, Body, { at = { y = 5 }, l = { 3 } })
    eq(ecs.copy(w:get(e, Body)), { at = { x = 1, y = 5 }, l = { 3 } })
    raises("has no Num", w.patch, w, e, Num, {})
    raises("Body.z", w.add, w, e, Body, { z = 1 })
end

function T.test_a_destroyed_entity_lives_until_its_observers_finish()
    local parent, child, other, log = w:spawn { Num = { n = 1 } }, w:spawn { Num = { n = 2 } }, w:spawn(), {}
    w:set_parent(child, parent)
    w:observe(
        Num,
        "remove",
        function(e, num)
            log[#log + 1] = { num.n, w:alive(e), (pcall(w.set, w, e, Mark)), (pcall(w.set_parent, w, other, e)) }
        end
    )
    w:destroy(parent)
    eq({ log, w:entities() }, { { { 2, true, false, false }, { 1, true, false, false } }, { other } })
end

function T.test_names_and_the_tree()
    local top, a, b = table.unpack(w:spawn_many(3))
    w:set_name(b, "twin")
    w:set_name(a, "twin")
    for _, child in ipairs { a, b, a } do
        w:set_parent(child, top)
    end
    local clone = w:clone(a)
    eq({ w:find "twin", w:name(clone), w:children(top), w:name(top), w:find "none" }, { b, "twin", { b, a, clone } })
    raises("cycle", w.set_parent, w, top, a)
    w:set_parent(a, nil)
    w:set_name(b, nil)
    eq({ w:find "twin", w:parent(a) }, { a })
    w:destroy(a)
    for _, method in ipairs { "set_name", "set_parent", "clone" } do
        lu.assertError(w[method], w, a)
    end
    eq({ w:children(a), w:inspect(a), w:name(a), w:parent(a) }, { {}, {} })
end

function T.test_resources_are_removed_and_set_again()
    local ref = w:resource("Score", { n = { "i32", default = 2 } })
    eq({ w:remove_resource "Score", w:remove_resource "Score", w:resources(), w:resource(Num) }, { true, false, {} })
    w:set_resource "Score"
    eq({ ref.n, w:resources().Score == ref }, { 2, true })
    raises("Score.n", w.set_resource, w, "Score", { n = "" })
end

function T.test_a_world_whose_options_were_refused_is_collected_cleanly()
    local before = ecs.new_world()
    for _ = 1, 50 do
        raises("threads", ecs.new_world, { threads = 0 })
    end
    local after = ecs.new_world()
    support.collect()
    before:close()
    eq(ecs.new_world():spawn(), after:spawn())
end

support.run("worlds", T)
