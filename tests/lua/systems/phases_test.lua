-- Phases of a game's own, pausing and running them, and deferred calls.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Hp, Ping, log

function T.setUp()
    w, log = ecs.new_world(), {}
    Hp, Ping = w:component("Hp", { n = "i32", text = "string" }), w:event("Ping", { n = "i32" })
end

function T.tearDown() w:close() end

local function note(value) log[#log + 1] = value end

local function taken()
    local text = table.concat(log, " ")
    log = {}
    return text
end

local function step(dt)
    w:step(dt or 1)
    return taken()
end

local function marker(phase, spec)
    spec = spec or {}
    spec.name, spec.phase, spec.run = spec.name or phase, phase, spec.run or function() note(spec.name) end
    return w:system(spec)
end

function T.test_a_name_gives_one_handle_or_nil()
    lu.assertNil(w:phase "ai")
    lu.assertIs(w:phase("ai", {}), w:phase "ai")
    eq(w:phase("render"):info(), { name = "render", enabled = true, fixed = false, presentation = true })
    eq(marker("ai"):info().phase, "ai")
    raises("fixed_update, update, ai, post_update or render", marker, "brain")
end

function T.test_bad_options_raise()
    raises("presentation", w.phase, w, "a", { presentaton = true })
    raises("`after` of phase 'a'", w.phase, w, "a", { after = { "update" } })
    raises("`when` of phase 'a'", w.phase, w, "a", { when = true })
    raises("no phase has that name", w.phase, w, "a", { after = "b", when = print })
    raises("no option but `when`", w.phase, w, "update", { fixed = false })
    raises("a phase's name", w.phase, w, 1)
    raises("dt", w:phase("update").run, w:phase "update")
    raises("the argument of defer", w.defer, w)
    lu.assertNil(w:phase "a")
end

function T.test_when_is_asked_for_each_pass_and_its_error_closes_the_phase()
    w:set_fixed_step(0.5)
    w:phase("empty", { when = function() note "asked" end })
    w:phase("fixed_update", { when = function() return note(w:dt()) or true end })
    marker "fixed_update"
    marker "render"
    eq(step(), "0.5 fixed_update 0.5 fixed_update asked render")
    w:phase("empty"):disable()
    w:phase("fixed_update", { when = function() error(note "once" or "closed") end })
    raises("phase 'fixed_update': ", w.step, w, 1)
    eq(taken(), "once render")
    w:phase("fixed_update", {})
    eq(step(0.5), "fixed_update render")
end

function T.test_a_switch_acts_at_once_and_a_declaration_from_the_next_step()
    marker "render"
    marker("update", {
        run = function()
            w:phase("update"):disable()
            w:phase("render"):disable()
            w:phase("post_update", { when = function() note "asked" end })
        end,
    })
    marker("update", { name = "finishes" })
    eq({ step(), step() }, { "finishes", "asked" })
end

function T.test_switches_are_not_state()
    local snapshot, hash = w:snapshot(), w:hash()
    marker "update"
    w:phase("update"):disable()
    eq(w:hash(), hash)
    w:restore(snapshot)
    eq(step(), "")
end

function T.test_run_counts_towards_every_and_runs_startup_once()
    marker("update", { every = 2, run = note })
    marker "startup"
    for _ = 1, 2 do
        w:phase("startup"):run(0)
        w:phase("update"):run(1.25)
    end
    eq({ taken(), w:dt(), w:frame(), step(0) }, { "startup 2.5", 0, 0, "" })
end

function T.test_a_loop_of_step_and_run_loses_no_event()
    local ui = w:phase("ui", {})
    marker("ui", { on = Ping, run = function(ping) note(ping.n) end })
    marker("update", { run = function() w:send(Ping, { n = w:frame() }) end })
    ui:disable()
    for _ = 1, 3 do
        w:step(1)
        ui:run(1)
    end
    eq(taken(), "1 2 3")
end

function T.test_a_later_event_waits_for_run_through_one_step_and_not_two()
    local ui = w:phase("ui", {})
    marker("ui", { on = Ping, run = function(ping) note(ping.n) end })
    ui:disable()
    for steps = 1, 2 do
        w:send(Ping, { n = steps })
        for _ = 1, steps do
            w:step(1)
        end
        ui:run(1)
    end
    eq(taken(), "1")
end

function T.test_a_slow_reader_keeps_its_events_through_two_pauses()
    local update = w:phase "update"
    marker("update", { on = Ping, every = 3, run = function(ping) note(ping.n) end })
    for n = 1, 3 do
        w:send(Ping, { n = n })
        update:disable()
        w:send(Ping, { n = -n })
        w:step(1)
        update:enable()
        w:step(1)
    end
    eq(taken(), "1 2 3")
end

function T.test_a_deferred_call_waits_for_the_whole_method()
    local Tag = w:tag "Tag"
    w:spawn_many(2, { Hp = {}, Tag = true })
    local snapshot, q = w:snapshot(), w:query { Hp }
    local function go_back()
        note "asked"
        w:defer(function() w:restore(snapshot, note "back") end)
    end
    q:each(go_back)
    eq(taken(), "asked asked back back")
    w:observe(Tag, "remove", go_back)
    eq({ q:destroy_all(), taken(), w:count() }, { 2, "asked asked back back", 2 })
    w:observe(Hp, "replace", go_back)
    w:set(q:first(), { Hp = {}, Tag = false })
    eq(taken(), "asked asked back back")
    w:spawn { [w:component("At", { x = "f32", y = "f32" })] = {} }
    eq({ w:query({ at = "At" }):nearest(ecs.vec2(), 1, go_back), taken(), w:count() }, { nil, "asked back", 2 })
    raises("both", q.each, q, function() error(go_back() or "both") end)
    eq(taken(), "asked back")
end

function T.test_a_deferred_call_may_migrate_and_step_but_not_close()
    w:observe(Hp, "add", function()
        w:defer(function()
            w:component("Hp", { n = "f64" })
            w:step(1)
            raises("deferred call", w.close, w)
        end)
    end)
    marker("update", {
        run = function()
            w:defer(function() note "inner" end)
        end,
    })
    local e = w:spawn { Hp = { n = 3, text = ("long"):rep(20) } }
    eq({ ecs.copy(w:get(e, Hp)), taken() }, { { n = 3 }, "inner" })
end

function T.test_a_systems_error_is_not_taken_by_a_deferred_call()
    w:observe(Hp, "add", function() end)
    marker("update", {
        run = function()
            w:defer(function() note(w:spawn { Hp = {} } and "spawned") end)
            error "first"
        end,
    })
    raises("first", w.step, w, 1)
    eq(taken(), "spawned")
    raises("at once", w.defer, w, function() error "at once" end)
end

support.run("TestPhases", T)
