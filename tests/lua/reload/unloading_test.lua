-- Unloading scripts, and what reloads do to phases.
local lu = require "luaunit"
local support = require "support"
local reload = require "reload.support"

local eq, logger, step = lu.assertEquals, reload.logger, reload.step
local T = { tearDown = reload.tearDown }
local w

function T.setUp() w = reload.setUp() end

local function unload(name) return w:unload_script(reload.path(name)) end

function T.test_modules_go_with_the_last_script_that_needs_them()
    reload.write("shared", logger "shared" .. logger("prepare", nil, "phase = 'startup',"))
    reload.write("own", logger "own")
    reload.load("a", "require 'shared' require 'own'" .. logger "a")
    reload.load("b", "require 'shared'")
    eq(step(), { "prepare", "shared", "own", "a" })
    eq({ unload "a", unload "a", unload "shared", step() }, { true, false, false, { "shared" } })
    eq({ unload "b", step() }, { true, {} })
    reload.write("own", "not Lua at all")
    reload.reloads(0)
    w:load_script(reload.path "b")
    eq(step(), { "prepare", "shared" })
end

function T.test_what_its_functions_declared_goes_too()
    w:tag "Coin"
    reload.load("level", [[w:system { name = "build", phase = "startup", run = function()
            w:observe("Coin", "add", function() table.insert(w:state "log", "coin") end)
        ]] .. logger "spin" .. "end }")
    w:observe("Coin", "add", function() table.insert(w:state "log", "host") end)
    eq({ step(), step() }, { {}, { "spin" } })
    unload "level"
    w:spawn { Coin = true }
    eq(step(), { "host" })
end

function T.test_a_script_unloads_itself_through_defer_and_others_at_its_top_level()
    local path = ("%q"):format(reload.path "menu")
    reload.load("menu", ("w:system { name = 'leave', run = function() w:unload_script(%s) end }"):format(path))
    reload.raises(step, "unload_script cannot be called inside a system")
    reload.raises(function() reload.load("menu", ("w:unload_script(%s)"):format(path)) end, "top level is running")
    reload.raises(function() reload.load("game", ("w:unload_script(%s) error 'stop'"):format(path)) end, "stop")
    lu.assertNotNil(w:find_system "leave")
    reload.load("game", ("w:unload_script(%s)"):format(path))
    lu.assertNil(w:find_system "leave")
    local leave = "w:system { name = 'leave', run = function() w:defer(function() w:unload_script(%s) end) end }"
    reload.load("menu", leave:format(path))
    step()
    eq({ #w:systems(), unload "menu" }, { 0, false })
end

function T.test_a_condition_goes_with_its_line_or_its_script()
    local closed = "w:phase('update', { when = function() end }) "
    reload.load("game", logger "game")
    reload.load("gate", closed)
    eq(step(), {})
    reload.write("gate", "")
    reload.reloads(1)
    eq(step(), { "game" })
    reload.write("gate", closed)
    reload.reloads(1)
    eq({ step(), unload "gate", step() }, { {}, true, { "game" } })
end

local function phase(name, options, more)
    return ("w:phase(%q, { %s }) "):format(name, options or "")
        .. logger(name, nil, ("phase = %q, %s"):format(name, more or ""))
end

function T.test_a_reload_orders_phases_as_a_fresh_start_would()
    reload.load("game", phase "a" .. phase("c", "", "after = { 'a' },"))
    w:phase("a"):disable()
    reload.write("game", phase "a" .. phase "b" .. phase "c")
    reload.reloads(1)
    eq(step(), { "b", "c" })
    w:phase("a"):enable()
    reload.write("game", phase("c", "before = 'update'") .. phase("a", "", "after = { 'c' },"))
    reload.reloads(1)
    eq(step(), { "c", "a" })
end

function T.test_a_reload_judges_the_systems_by_the_phases_new_order()
    reload.load("game", phase "a" .. phase "c")
    reload.write("game", phase "a" .. phase "b" .. phase("c", "", "after = { 'b' },"))
    reload.reloads(1)
    eq(step(), { "a", "b", "c" })
    reload.write("game", phase "c" .. phase("b", "", "after = { 'c' },") .. phase "a")
    reload.reloads(1)
    eq(step(), { "c", "b", "a" })
    reload.write("game", phase "a" .. phase("b", "", "after = { 'c' },") .. phase "c")
    reload.reload_fails "system 'b' cannot run after 'c'"
    eq(step(), { "c", "b", "a" })
end

function T.test_a_failed_reload_leaves_the_phases_as_they_were()
    reload.load("game", phase "a" .. phase "b")
    local broken = "w:state('kept').phase = w:phase('c', {}) w:phase('b'):disable() error 'stop'"
    reload.write("game", phase("a", "after = 'render', when = function() end") .. broken)
    reload.reload_fails "stop"
    eq({ step(), w:phase "c" }, { { "a", "b" } })
    reload.raises(function() w:state("kept").phase:run(1) end, "failed reload")
end

support.run("TestUnloading", T)
