-- A world as a whole: its options, its generator, its memory, and how it ends.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises, collect = lu.assertEquals, support.raises, support.collect
local T = {}
local w, Num

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
    w:tag "Mark"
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
