-- The order of systems, the fixed step, and conditions on running.
local ecs = require "ecs"
local log = require "log"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local note, drain, frame, fresh_frame, marker = log.note, log.drain, log.frame, log.fresh_frame, log.marker
local T = {}
local w, Num, Mark

function T.setUp()
    w = log.new_world()
    Num = w:component("Num", { n = "i32" })
    Mark = w:tag "Mark"
end

function T.test_phases_and_constraints_order_systems()
    w:set_fixed_step(1, 4)
    marker("draw", { phase = "render" })
    marker("post", { phase = "post_update" })
    marker("c")
    marker("b", { before = { "c" } })
    marker("a", { before = { "b" } })
    marker("d", { after = { "c" } })
    marker("fixed", { phase = "fixed_update" })
    marker("pre", { phase = "pre_update" })
    marker("boot", { phase = "startup" })
    eq(frame(), { "boot", "pre", "fixed", "a", "b", "c", "d", "post", "draw" })
    marker("boot", { phase = "startup" })
    marker("late", { phase = "startup" })
    eq(frame(), { "late", "pre", "fixed", "a", "b", "c", "d", "post", "draw" })
end

function T.test_time_and_the_fixed_step()
    w:set_fixed_step(0.25, 3)
    marker("fixed", { phase = "fixed_update", run = function(dt) note { dt, w:dt() } end })
    marker("clock", { run = function() note { w:frame(), w:time(), w:dt() } end })
    eq({ frame(0.125), w:fixed_alpha() }, { { { 1, 0.125, 0.125 } }, 0.5 })
    eq({ frame(0.4375), w:fixed_alpha() }, { { { 0.25, 0.25 }, { 0.25, 0.25 }, { 2, 0.5625, 0.4375 } }, 0.25 })
    eq(#frame(1000), 4)
end

function T.test_every_and_when()
    local open = false
    marker("slow", { every = 0.75, run = function(dt) note { w:frame(), dt } end })
    for _ = 1, 13 do
        w:step(0.25)
    end
    lu.assertTrue(#log.entries() >= 4)
    for i = 3, #log.entries() do
        eq(log.entries()[i], { log.entries()[i - 1][1] + 3, 0.75 })
    end
    drain()
    w:find_system("slow"):remove()
    marker("gated", { when = function() return open end })
    eq(frame(), {})
    open = true
    eq(frame(), { "gated" })
end

function T.test_each_follows_run_and_a_list_stops_for_what_stops_matching()
    w:system {
        name = "s",
        query = w:query { Num, without = { Mark } },
        run = function() w:spawn_many(2, { Num = {} }) end,
        each = {
            function(e)
                note "first"
                if #log.entries() == 1 then w:set(e, Mark) end
                return false
            end,
            function() note "second" end,
        },
    }
    eq(fresh_frame(), { "first", "first", "second" })
end

function T.test_a_system_declared_in_a_step_starts_with_the_next()
    w:system {
        name = "s",
        run = function()
            w:system { name = "later", phase = "render", run = function() note "later" end }
            w:find_system("s"):remove()
            collectgarbage()
        end,
    }
    eq({ fresh_frame(), fresh_frame() }, { {}, { "later" } })
end

function T.test_step_refuses_a_bad_dt()
    for _, dt in ipairs { -1, 0 / 0, math.huge, false } do
        raises("dt", w.step, w, dt)
    end
    raises("max_steps", w.set_fixed_step, w, 1, 0)
    lu.assertError(w.set_fixed_step, w, 0)
    eq({ w:frame(), w:time() }, { 0, 0 })
end

function T.test_load_keeps_a_startup_system_from_running_twice()
    local function game()
        local world = ecs.new_world()
        world:system { name = "level", phase = "startup", run = function() world:spawn() end }
        return world
    end
    local first, second, path = game(), game(), support.file()
    first:step(1)
    first:save(path)
    eq(second:load(path), {})
    second:step(1)
    eq(second:count(), 1)
end

support.run("schedule", T)
