-- Declaring, replacing and removing systems, and what becomes of their errors.
local ecs = require "ecs"
local log = require "log"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local note, frame, fresh_frame, marker = log.note, log.frame, log.fresh_frame, log.marker
local T = {}
local w, Num

function T.setUp()
    w = log.new_world()
    Num = w:component("Num", { n = "i32" })
end

function T.test_systems_are_replaced_in_place_disabled_and_removed()
    marker("z")
    local m = marker("m")
    marker("a")
    marker("z", { run = function() note "z2" end })
    eq(frame(), { "z2", "m", "a" })
    m:disable()
    eq({ frame(), m:info().enabled, m:info().name, m:info().phase }, { { "z2", "a" }, false, "m", "update" })
    m:enable()
    w:find_system("a"):remove()
    eq({ frame(), (w:find_system("a")) }, { { "z2", "m" } })
end

function T.test_bad_systems_change_nothing()
    w:system { name = "s", run = function() note "old" end }
    for text, spec in pairs {
        ["unknown key 'eahc'"] = { name = "s", eahc = print },
        ["`name` must be"] = { run = print },
        ["`phase` of system 's'"] = { name = "s", run = print, phase = "late" },
        ["`after` of system 's'"] = { name = "s", run = print, after = { 1 } },
        ["`run` of system 's'"] = { name = "s", run = 1 },
        ["needs a `query`"] = { name = "s", each = print },
        ["needs `each` or `run`"] = { name = "s" },
        ["function"] = { name = "s", query = { Num }, each = { print, 1 } },
        every = { name = "s", run = print, every = -1 },
    } do
        raises(text, w.system, w, spec)
    end
    w:system { name = "draw", phase = "render", run = function() end }
    raises("draw", w.system, w, { name = "s", run = print, after = { "draw" } })
    eq(fresh_frame(), { "old" })
end

function T.test_replacing_keeps_the_handle_the_timer_and_enabled()
    local function declare(name)
        return w:system { name = "s", every = 1, run = function(dt) note { name, dt } end }
    end
    local s = declare "old"
    eq(fresh_frame(0.75), {})
    lu.assertTrue(rawequal(declare "new", s) and rawequal(w:find_system "s", s) and rawequal(w:systems()[1], s))
    eq(
        { fresh_frame(0.5), fresh_frame(0.75), fresh_frame(5) },
        { { { "new", 1.25 } }, { { "new", 0.75 } }, { { "new", 5 } } }
    )
    s:disable()
    eq({ declare("newer"):info().enabled, fresh_frame(), s:remove(), s:remove() }, { false, {}, true, false })
    raises("removed", s.enable, s)
end

function T.test_info()
    w:spawn_many(3, { Num = {} })
    local s = w:system { name = "s", phase = "render", query = { Num }, compile = false, each = function() end }
    w:step(1)
    local info = s:info()
    lu.assertIsNumber(info.seconds)
    info.seconds, info.reason = nil, nil
    eq(info, {
        name = "s",
        phase = "render",
        enabled = true,
        native = false,
        compiled = false,
        entities = 3,
        interpreted = 3,
        general = 0,
        tier = "interpreter",
    })
    lu.assertNil(s:listing())
end

function T.test_step_raises_the_first_error_unless_on_error_takes_them()
    w:system {
        name = "first",
        run = function()
            error(setmetatable({}, { __tostring = function() return "custom" end }))
        end,
    }
    w:system { name = "second", when = function() error {} end, run = print }
    w:system { name = "yields", run = coroutine.yield }
    w:system { name = "sound", run = function() note "ran" end }
    local message = raises("first", w.step, w, 1)
    lu.assertStrMatches(message, ".*custom.*stack traceback:.*declaring_test.*")
    w:on_error(function(text) note(text:match "first" or text:match "second" or text:match "yields") end)
    eq(coroutine.wrap(fresh_frame)(), { "first", "second", "yields", "ran" })
    w:on_error(function() error "the handler's own" end)
    raises("the handler's own", w.step, w, 1)
    w:on_error(nil)
    raises("custom", w.step, w, 1)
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

support.run("declaring", T)
