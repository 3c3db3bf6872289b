-- Timers as state, and in compiled systems. tests/c/schedule/timers.c holds their order against a model.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, heard

local function start(fields, options)
    w, heard = ecs.new_world(options), {}
    w:tag "Stun"
    w:event("Ping", fields or { n = "i32", text = "string", data = "any", more = "any" })
    w:system { name = "hear", on = "Ping", run = function(ping) heard[#heard + 1] = ecs.copy(ping) end }
end

function T.setUp() start() end

function T.test_mistakes_raise_and_set_nothing()
    local e = w:spawn {}
    local hash = w:hash()
    raises("cannot wait -0.5 seconds", w.send_after, w, -0.5, "Ping")
    raises("cannot wait nan", w.destroy_after, w, 0 / 0, e)
    raises("a timer's seconds", w.destroy_after, w, "1", e)
    raises("a timer's entity", w.destroy_after, w, 1)
    raises("has no Stun", w.remove_after, w, math.huge, e, "Stun")
    raises("does not exist", w.remove_after, w, 1, 99, "Stun")
    raises("Ping.n", w.send_after, w, 1, "Ping", { n = "x" })
    raises("an event's target", w.send_after, w, 1, "Ping", nil, -1)
    w:destroy_after(1, e)
    lu.assertNotEquals(w:hash(), hash)
    w:destroy_after(math.huge, e)
    eq(w:hash(), hash)
end

function T.test_the_value_is_copied_with_its_plain_data_and_survives_a_save()
    local data, path = { 1 }, support.file()
    w:send_after(2, "Ping", { text = "hello", data = data, more = data })
    data[1] = 2
    w:save(path)
    local snapshot = w:snapshot()
    for _, bring_back in ipairs { function() end, function() w:load(path) end, function() w:restore(snapshot) end } do
        bring_back()
        w:step(2)
        eq(heard, { { n = 0, text = "hello", data = { 1 }, more = { 1 } } })
        lu.assertIs(heard[1].data, heard[1].more)
        heard[1].data[1] = 3
        start()
    end
end

function T.test_waiting_events_migrate_and_a_dropped_field_comes_back()
    local path = support.file()
    w:send_after(1, "Ping", { n = 300, text = "kept" })
    w:save(path)
    raises("Ping.n", w.event, w, "Ping", { n = "u8" })
    w:event("Ping", { count = { "f64", was = "n" } })
    w:event("Ping", { count = "f64", text = "string" })
    w:step(1)
    eq(heard, { { count = 300, text = "kept" } })
    start { count = { "f32", was = "n" } }
    eq(w:load(path), { "Ping.data", "Ping.more", "Ping.text" })
    w:step(1)
    eq(heard, { { count = 300 } })
end

function T.test_a_failed_script_leaves_them_as_they_were()
    local e = w:spawn { Stun = true }
    w:remove_after(1, e, "Stun")
    w:send_after(1, "Ping", { n = 1 })
    local hash = w:hash()
    local changes = ("w:destroy_after(0, %d) w:send_after(0, 'Ping') w:remove(%d, 'Stun')"):format(e, e)
    for _, text in ipairs { "", changes } do
        local script = 'local w = require("ecs").world() w:event("Ping", { n = "f64" }) %s error "stop"'
        raises("stop", w.load_script, w, support.file(script:format(text)))
        eq(w:hash(), hash)
    end
    w:step(1)
    eq({ heard, w:alive(e), w:has(e, "Stun") }, { { { n = 1, text = "" } }, true, false })
end

function T.test_transient_types_timers_are_neither_hashed_nor_saved()
    local Glow, Spark = w:component("Glow", {}, { transient = true }), w:event("Spark", {}, { transient = true })
    local e = w:spawn { [Glow] = true }
    local hash = w:hash()
    w:remove_after(1, e, Glow)
    w:send_after(1, Spark)
    eq(w:hash(), hash)
    w:step(1)
    lu.assertFalse(w:has(e, Glow))
end

function T.test_clones_and_scenes_leave_them_out_and_children_go_with_their_parent()
    local e, child = w:spawn { Stun = true }, w:spawn { Stun = true }
    w:set_parent(child, e)
    w:destroy_after(1, e)
    w:remove_after(2, child, "Stun")
    w:clone(e)
    w:from_json(w:to_json { e })
    w:step(5)
    eq({ w:alive(child), w:query({ "Stun" }):count() }, { false, 4 })
end

function T.test_an_observers_error_stops_no_other_timer()
    w:observe("Stun", "remove", function() error "ouch" end)
    for _, e in ipairs(w:spawn_many(3, { Stun = true })) do
        w:destroy_after(1, e)
    end
    raises("ouch", w.step, w, 1)
    eq(w:count(), 0)
end

function T.test_a_compiled_system_sets_them_as_the_interpreter_does()
    local function play(compile)
        start({ n = "i32" }, { compile = compile })
        local world, Age = w, w:component("Age", { n = "i32" })
        for i = 1, 300 do
            w:spawn { Age = { n = i }, Stun = true }
        end
        local system = w:system {
            name = "arm",
            query = { Age, with = { "Stun" } },
            each = function(e, age)
                age.n = age.n + 1
                world:send_after(age.n % 3, "Ping", { n = age.n }, e)
                world:remove_after(age.n % 5 * 0.75, e, "Stun")
                world:destroy_after(age.n % 7 == 0 and 0 or math.huge, e)
            end,
        }
        for _ = 1, 3 do
            w:step(1)
        end
        if compile and os.getenv "TIDE_COMPILE" ~= "general" then eq(system:info().tier, "blocks") end
        if compile then eq(system:info().interpreted, 0) end
        local result = { w:hash(), heard }
        w:spawn { Age = { n = 1 }, Stun = true }
        w:system {
            name = "arm",
            query = { Age },
            each = function(e, age) world:destroy_after(age.n - 2, e) end,
        }
        raises("cannot wait -1 seconds", w.step, w, 0)
        return result, w:hash()
    end
    eq({ play(true) }, { play(false) })
end

function T.test_both_tiers_take_and_refuse_the_same_arguments()
    local function play(body, compile)
        start({ n = "i32", text = "string" }, { compile = compile })
        w:component("Age", { n = "i32", text = { "string", default = "old" } })
        for i = 1, 200 do
            w:spawn { Age = { n = i }, Stun = i ~= 150 }
        end
        local each = load(("local w = ... return function(e, age) age.n = age.n + 1 %s end"):format(body))(w)
        w:system { name = "arm", query = { "Age" }, each = each }
        local _, problem = pcall(w.step, w, 1)
        return problem and problem:match "[^\n]*" or "", w:hash()
    end
    for body, expected in pairs {
        ["w:send_after(e, 'Age', age) age.n = 0 w:send_after(e, 'Age', age, e)"] = "^$",
        ["w:send_after(1, 'Ping', e % 2 == 0 and { text = age.text } or nil, e % 3 == 0 and e or nil)"] = "^$",
        ["for i = 1, e % 4 do w:send_after(i, 'Stun') w:destroy_after(9 - i, i) end"] = "^$",
        ["w:remove_after(1, e, e % 2 == 0 and 'Age' or 'Stun')"] = "^$",
        ["w:send_after(1, 'Ping') w:remove_after(1, e, 'Stun')"] = "has no Stun",
        ["w:destroy_after(1, e + 100)"] = "does not exist",
        ["w:destroy_after(1, e < 99 and e or nil)"] = "a timer's entity",
        ["w:destroy_after(e == 70 and 0 / 0 or 1, e)"] = "cannot wait nan",
        ["w:destroy_after(e < 99 and 1, e)"] = "a timer's seconds",
        ["w:send_after(1, 'Ping', nil, 100 - e)"] = "an event's target",
        ["w:send_after(1, 'Ping', { n = e < 99 and 1 or 0.5 })"] = "Ping.n",
    } do
        local problem, hash = play(body, false)
        lu.assertStrContains(problem, expected, true, body)
        eq({ play(body, true) }, { problem, hash }, body)
    end
end

support.run("TestTimers", T)
