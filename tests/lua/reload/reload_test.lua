-- What a reload replaces, drops and keeps, and what a failed one puts back.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals
local load, write, logger, step = support.load, support.write, support.logger, support.step
local reloads, reload_fails, raises = support.reloads, support.reload_fails, support.raises
local w

TestReload = { tearDown = support.tearDown }
local T = TestReload

function T.setUp() w = support.setUp() end

function T.test_a_script_sees_the_world_that_loads_it()
    load("game", "w:state('seen').world = w")
    lu.assertIs(w:state("seen").world, w)
    lu.assertNotIs(ecs.world(), w)
end

function T.test_a_system_is_replaced_in_place_with_its_handle_timer_and_switch()
    load("game", logger("a", 1, "every = 3,") .. logger "b" .. logger "c")
    local a, c = w:find_system "a", w:find_system "c"
    c:disable()
    eq({ step(), step() }, { { "b" }, { "b" } })
    write("game", logger "c" .. logger "b" .. logger("a", 2, "every = 3,"))
    reloads(1)
    eq(step(), { "b", 2 })
    lu.assertTrue(a == w:find_system "a")
end

function T.test_systems_and_observers_that_are_no_longer_declared_go()
    local observer = "w:observe(w:tag 'Ping', 'add', function() table.insert(w:state 'log', %d) end) "
    load("game", logger "a" .. logger "b" .. observer:format(1))
    write("game", logger "b" .. observer:format(2))
    reloads(1)
    w:spawn { Ping = true }
    eq(step(), { 2, "b" })
    write("game", "")
    reloads(1)
    w:spawn { Ping = true }
    eq({ step(), w:systems(), w:count() }, { {}, {}, 2 })
end

function T.test_a_reload_may_reverse_an_order()
    load("game", logger("a", nil, "after = { 'b' },") .. logger "b")
    eq(step(), { "b", "a" })
    write("game", logger("b", nil, "after = { 'a' },") .. logger "a")
    reloads(1)
    eq(step(), { "a", "b" })
end

function T.test_a_cycle_with_another_script_fails_the_reload()
    load("one", logger("first", nil, "after = { 'second' },"))
    load("two", logger "second")
    write("two", logger("second", nil, "after = { 'first' },"))
    reload_fails("first", "second")
    eq(step(), { "second", "first" })
end

function T.test_what_a_running_system_declares_is_not_the_scripts()
    local text = "w:system { name = 'begin', phase = 'startup', run = function() " .. logger "late" .. " end }"
    load("game", text)
    step()
    write("game", text .. " -- edited")
    reloads(1)
    eq(step(), { "late" })
end

function T.test_startup_runs_once_even_if_it_is_dropped_for_a_while()
    load("game", logger("begin", 1, "phase = 'startup',"))
    eq(step(), { 1 })
    write("game", "")
    reloads(1)
    step()
    write("game", logger("begin", 2, "phase = 'startup',") .. logger("more", 3, "phase = 'startup',"))
    reloads(1)
    eq({ step(), step() }, { { 3 }, {} })
end

function T.test_data_migrates_and_an_undeclared_type_stays()
    load("game", "w:component('Unit', { hp = 'i32' }) w:resource('Score', { n = 'i32' })")
    local unit = w:get(w:spawn { Unit = { hp = 7 } }, "Unit")
    w:resource("Score").n = 3
    write("game", "w:component('Unit', { life = { 'f64', was = 'hp' }, mana = { 'u8', default = 2 } })")
    reloads(1)
    eq({ ecs.copy(unit), w:resource("Score").n }, { { life = 7, mana = 2 }, 3 })
end

function T.test_pending_events_reach_the_new_system()
    local text = [[w:system { name = 'hear', on = w:event('Hit', { n = %q }),
        run = function(hit) table.insert(w:state 'log', math.type(hit.n)) end }]]
    load("game", text:format "i32")
    w:send("Hit", { n = 1 })
    write("game", text:format "f64")
    reloads(1)
    eq(step(), { "float" })
end

function T.test_state_survives_reloads_and_failed_ones_and_is_each_worlds_own()
    load("game", "w:state('s').n = 1")
    local state = w:state "s"
    write("game", "w:state('s').n = 2 error 'no'")
    reload_fails "no"
    lu.assertIs(w:state "s", state)
    eq({ state, ecs.new_world():state "s" }, { { n = 2 }, {} })
    raises(function() w:state(1) end, "reload_test.lua:", "must be a string")
end

function T.test_a_failure_on_the_last_line_undoes_everything()
    local observer = "w:observe('Unit', 'add', function() table.insert(w:state 'log', %q) end) "
    load("game", "w:component('Unit', { hp = 'f64' })" .. logger "old" .. observer:format "old observer")
    local e = w:spawn { Unit = { hp = 0.1 } }
    local kept, old = w:get(e, "Unit"), w:find_system "old"
    step()
    local before = w:hash()
    write("game", [[
        w:component('Unit', { hp = 'f32', more = 'string' }) w:tag 'Fresh' w:resource('Extra', { n = 'i32' })
        w:on_error(function() end) w:set_fixed_step(5) w:random() w:find_system('old'):disable()
        w:query { 'Unit' }:destroy_all() w:spawn() w:step(1)
    ]] .. logger "new" .. observer:format "new observer" .. "\nerror 'too late'")
    reload_fails(support.path "game" .. ":5: too late", "stack traceback")
    eq({ w:hash(), w:entities(), ecs.copy(kept), w:resources() }, { before, { e }, { hp = 0.1 }, {} })
    eq({ w:type "Fresh", w:find_system "new", old:info().enabled }, { nil, nil, true })
    w:spawn { Unit = {} }
    eq(step(), { "old observer", "old" })
    w:system { name = "broken", run = function() error "not swallowed" end }
    raises(step, "not swallowed")
end

function T.test_a_traceback_shows_only_the_games_frames()
    write("inner", "\nlocal function f() error 'deep' end\nf()")
    local message = raises(function() load("game", "require 'inner'") end, "inner.lua:2: deep", "game.lua:1:")
    lu.assertNotStrContains(message:match "inner.lua:3.-game.lua:1", "tail calls")
    lu.assertNotStrContains(message, "tide:")
    message = raises(function() load("game", "w:observe(w:tag 'T', 'add', error) w:spawn { T = true }") end, "game.lua")
    lu.assertNotStrContains(message, "tide:")
    -- Lua leaves out the middle of a long stack, wherever that falls.
    for depth = 0, 12 do
        local text = ("local function f(n) if n == 0 then error 'deep' end f(n - 1) end f(%d)"):format(depth)
        lu.assertNotStrContains(raises(function() load("game", text) end, "deep"), "transact")
    end
end

function T.test_an_error_is_reported_once_for_each_edit()
    load("game", logger("a", 1))
    load("other", "")
    write("game", "x = = 1")
    reload_fails(support.path "game" .. ":1:")
    reloads(0)
    write("game", "x = = 1")
    reloads(0)
    write("other", "-- edited")
    reload_fails(support.path "game")
    write("game", logger("a", 2))
    reloads(2)
    eq(step(), { 2 })
end

function T.test_going_back_to_the_running_text_runs_nothing()
    load("game", "table.insert(w:state 'log', 1)")
    write("game", "error()")
    reload_fails()
    write("game", "table.insert(w:state 'log', 1)")
    reloads(0)
    eq(support.log(), { 1 })
end

function T.test_any_error_value_becomes_a_message()
    load("game", "")
    write("game", "error(setmetatable({}, { __tostring = function() return 'custom' end }))")
    reload_fails "custom"
    write("game", "coroutine.yield()")
    coroutine.wrap(reload_fails) "yield"
end

function T.test_a_failed_first_load_is_undone_and_not_tracked()
    raises(function() load("game", "w:tag 'T' w:spawn() " .. logger "a" .. " error 'no'") end, "no")
    eq({ w:types(), w:count(), w:systems() }, { {}, 0, {} })
    write("game", logger "a")
    reloads(0)
    raises(function() w:load_script(support.path "absent") end, "reload_test.lua:", "cannot open", "absent")
    raises(function() w:load_script(7) end, "must be a string")
    raises(function() w:load_script(support.path "game" .. "\0") end, "zero byte")
end

function T.test_loading_a_tracked_script_again_replaces_it()
    load("game", logger "a")
    load("game", logger "b")
    eq(step(), { "b" })
    reloads(0)
end

function T.test_two_scripts_may_not_declare_one_system()
    load("one", logger("same", 1))
    raises(function() load("two", logger("same", 2)) end, "'same'", support.path "one", support.path "two")
    eq(step(), { 1 })
    load("two", "")
    write("two", logger("same", 2))
    reload_fails("'same'", support.path "one", support.path "two")
    eq(step(), { 1 })
end

function T.test_two_scripts_may_declare_a_type_only_alike()
    local text = "w:component('Unit', { hp = %s })"
    load("one", text:format "'i32'")
    load("two", text:format "{ 'i32', default = 0 }")
    w:spawn { Unit = { hp = 300 } }
    for _, other in ipairs { "'f64'", "'u8'", "{ 'i32', default = 1 }", "'i32', mp = 'i32'" } do
        write("two", text:format(other))
        reload_fails("'Unit'", support.path "one", support.path "two")
    end
    eq({ #w:type("Unit").fields, w:type("Unit").fields[1].type.name }, { 1, "i32" })
end

function T.test_clashes_are_judged_after_all_have_run()
    load("one", "w:component('Unit', { hp = 'i32' })")
    load("two", "w:component('Unit', { hp = 'i32' })" .. logger("moves", 2))
    local system = w:find_system "moves"
    write("one", "w:component('Unit', { hp = 'f64' })" .. logger("moves", 1))
    write("two", "w:component('Unit', { hp = 'f64' })")
    reloads(2)
    eq(step(), { 1 })
    lu.assertTrue(system == w:find_system "moves")
end

function T.test_a_script_may_load_others()
    local loader = ("w:load_script(%q)"):format(write("level", logger("level", 1)))
    load("game", loader .. "table.insert(w:state 'log', 'game')")
    write("level", logger("level", 2))
    reloads(1)
    eq(step(), { "game", 2 })
    write("game", "")
    reloads(1)
    eq(step(), {})
end

function T.test_a_script_cannot_keep_half_of_one_it_loads()
    local loader = ("pcall(w.load_script, w, %q)"):format(write("level", "w:spawn() error 'half'"))
    raises(function() load("game", loader) end, "half")
    eq(w:count(), 0)
    load("game", ("pcall(w.load_script, w, %q) w:spawn()"):format(support.path "absent"))
    eq(w:count(), 1)
end

function T.test_loading_is_refused_inside_callbacks()
    local path = write("game", "")
    w:spawn { [w:tag "T"] = true }
    for _, call in ipairs { "load_script", "reload_scripts" } do
        local function try() w[call](w, path) end
        raises(function() w:query({ "T" }):each(try) end, call)
        local observer = w:observe("T", "add", try)
        raises(function() w:spawn { T = true } end, call)
        observer:remove()
        w:system { name = "try", run = try }
        raises(step, call)
    end
    raises(function() load("game", "w:reload_scripts()") end, "while a script is loading")
    raises(function() load("game", "w:close()") end, "close")
end

function T.test_reloading_survives_a_script_that_wrecks_the_globals()
    local saved = {}
    for name, value in pairs(_G) do
        saved[name] = value
    end
    local sort, index = table.sort, getmetatable("").__index
    local wreck = [[
        table.sort, getmetatable("").__index = nil, nil
        local G, next, require = _G, next, require
        for name in next, G do G[name] = nil end
        G.require = require
    ]]
    local G, file = _G, assert(io.open(write("game", wreck), "ab"))
    w:load_script(support.path "game")
    file:write "w:system { name = 'a', run = function() end }"
    file:close()
    G.table, G.getmetatable, G._G, G.next = saved.table, saved.getmetatable, G, saved.next
    local count = w:reload_scripts()
    for name, value in saved.pairs(saved) do
        G[name] = value
    end
    G.table.sort, getmetatable("").__index = sort, index
    eq({ count, #w:systems() }, { 1, 1 })
end

function T.test_a_world_with_scripts_is_collected()
    local weak = setmetatable({ ecs.new_world() }, { __mode = "v" })
    weak[1]:load_script(write("game", logger "a" .. "w:state('s').world = w"))
    collectgarbage()
    collectgarbage()
    lu.assertNil(weak[1])
end

os.exit(lu.LuaUnit.run(), true)
