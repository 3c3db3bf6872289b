-- What is undone when a startup system or a reload fails, and who hears of it.
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals

TestUndo = { setUp = support.setUp, tearDown = support.tearDown }

local STARTUP = "w:system { name = 'level', phase = 'startup', run = function() %s end } "

function TestUndo.test_a_failed_startup_system_runs_once_more_when_mended()
    local w = support.world
    support.load("game", STARTUP:format "w:spawn() w:spwan()")
    support.raises(support.step, "spwan")
    support.step()
    eq(w:count(), 0)
    for _, text in ipairs { "w:spawn() w:spawn()", "w:spawn() -- it has run by now\n" } do
        support.write("game", STARTUP:format(text))
        support.reloads(1)
        support.step()
        eq(w:count(), 2)
    end
end

function TestUndo.test_a_module_that_it_required_runs_again_with_it()
    support.write("level", "w:tag 'Wall' w:spawn { Wall = true } " .. support.logger "walls")
    support.load("game", STARTUP:format "require 'level' error 'late'")
    support.raises(support.step, "late")
    eq({ support.step(), support.world:count() }, { {}, 0 })
    support.write("game", STARTUP:format "require 'level'")
    support.reloads(1)
    support.step()
    eq({ support.step(), support.world:query({ "Wall" }):count() }, { { "walls" }, 1 })
end

function TestUndo.test_only_the_hosts_observers_hear_a_reload_undone()
    local w, bodies = support.world, {}
    w:tag "Body"
    w:observe("Body", "add", function(e) bodies[e] = true end)
    w:observe("Body", "remove", function(e) bodies[e] = nil end)
    local count = "local n = w:resource('Count', { n = 'i32' }) w:observe('Body', 'add', function() n.n = n.n + 1 end)"
    support.load("count", count)
    support.load("game", "")
    local e = w:spawn { Body = true }
    local hash = w:hash()
    support.write("game", ("w:spawn { Body = true } w:destroy(%d) error 'late'"):format(e))
    support.reload_fails "late"
    eq({ bodies, w:hash() }, { { [e] = true }, hash })
end

function TestUndo.test_a_loop_may_be_the_first_write_after_a_migration()
    local w = support.world
    w:component("Body", { x = "f32" })
    local e = w:spawn { Body = { x = 1 } }
    local text = "w:component('Body', { x = 'f64', y = 'f64' }) w:query({ 'Body' }):each(function(_, b) b.y = 2 end) "
    support.raises(function() support.load("broken", text .. "error 'late'") end, "late")
    eq(#w:type("Body").fields, 1)
    support.load("game", text)
    eq({ w:get(e, "Body").x, w:get(e, "Body").y }, { 1, 2 })
end

os.exit(lu.LuaUnit.run(), true)
