-- How the modules that scripts require are tracked.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals
local load, write, logger, step = support.load, support.write, support.logger, support.step
local reloads, reload_fails, log = support.reloads, support.reload_fails, support.log
local w

TestModules = { tearDown = support.tearDown }
local T = TestModules

function T.setUp() w = support.setUp() end

local stock_require = require

local function says(text) return ("table.insert(w:state 'log', %q) "):format(text) end

function T.test_a_changed_module_runs_again_with_all_that_require_it_and_nothing_else()
    write("leaf", says "leaf")
    write("middle", "require 'leaf' " .. says "middle")
    write("still", says "still")
    load("one", "require 'middle' require 'still' " .. says "one")
    load("two", "require 'leaf' " .. says "two")
    load("three", "require 'still' " .. says "three")
    eq(log(), { "leaf", "middle", "still", "one", "two", "three" })
    write("leaf", says "new leaf")
    reloads(2)
    eq(log(), { "new leaf", "middle", "one", "two" })
end

function T.test_require_behaves_as_luas_own()
    local path = write("returns", "return { ... }")
    write("silent", "")
    write("stores", "package.loaded[...] = 'stored'")
    package.preload.early = function() return "preloaded" end
    write("early", "return 'from the file'")
    load(
        "game",
        [[local s = w:state 's'
        s.first, s.path = require 'returns'
        s.again, s.rest = { require 'returns' }, { (require 'silent'), (require 'stores'), (require 'early') }
        s.missing = select(2, pcall(require, 'nowhere'))]]
    )
    package.preload.early = nil
    local s = w:state "s"
    eq({ s.first, s.path, s.again }, { { "returns", path }, path, { s.first } })
    eq(s.rest, { true, "stored", "preloaded" })
    lu.assertStrContains(s.missing, "module 'nowhere' not found")
end

function T.test_tracking_outlasts_a_harness_that_restores_the_globals()
    load("first", "")
    rawset(_G, "require", stock_require)
    write("config", "")
    load("game", "require 'config'")
    write("config", "return 2")
    reloads(1)
end

function T.test_a_module_is_found_beside_its_script()
    local name = write("near", "return 1"):match "([^/]*)%.lua$"
    load("game", logger("a", ("require %q"):format(name)) .. ("require %q"):format(name))
    eq(step(), { 1 })
    package.loaded[name] = nil
end

function T.test_a_module_owns_what_its_top_level_declares()
    local observer = "w:observe(w:tag 'T', 'add', function() " .. says "seen" .. " end) "
    write("part", logger "part" .. observer)
    load("game", "require 'part' " .. logger("game", 1))
    write("game", "require 'part' " .. logger("game", 2))
    reloads(1)
    w:spawn { T = true }
    eq(step(), { "seen", "part", 2 })
    write("part", observer)
    reloads(1)
    w:spawn { T = true }
    eq(step(), { "seen", 2 })
end

function T.test_a_script_owns_what_it_declares_through_a_modules_function()
    write("maker", "return function() " .. logger "made" .. " end")
    load("game", "require 'maker' ()")
    write("game", "require 'maker'")
    reloads(1)
    eq(step(), {})
end

function T.test_a_module_goes_with_its_last_user_and_comes_back_with_the_next()
    write("part", logger "part")
    load("one", "require 'part'")
    load("two", "require 'part'")
    write("one", "")
    reloads(1)
    eq(step(), { "part" })
    write("two", "")
    reloads(1)
    write("part", logger "edited")
    reloads(0)
    eq(step(), {})
    write("one", "require 'part'")
    reloads(1)
    eq(step(), { "edited" })
end

function T.test_a_script_may_override_its_modules_system_but_not_a_strangers()
    write("part", logger("same", "'module'"))
    load("game", "require 'part' " .. logger("same", "'script'"))
    eq(step(), { "script" })
    write("game", "require 'part'")
    reloads(1)
    eq(step(), { "module" })
    support.raises(function() load("other", logger "same") end, support.path "part", support.path "other")
end

function T.test_a_module_that_was_loaded_before_is_tracked()
    write("config", "return 1")
    require "config"
    load("game", "local n = require 'config' " .. logger("a", "n"))
    write("config", "return 2")
    reloads(1)
    eq(step(), { 2 })
end

-- A module that does not ask for the world.
local function write_plain(name, text) support.write_bytes(support.path(name), text) end

function T.test_worlds_that_share_modules_each_see_an_edit()
    write_plain("leaf", "return { 1 }")
    write_plain("middle", "return (require 'leaf')")
    local other <close> = ecs.new_world()
    other:load_script(write("game", "local n = require 'middle' " .. logger("a", "n[1]")))
    local shared = package.loaded.middle
    w:load_script(support.path "game")
    lu.assertIs(package.loaded.middle, shared)
    write_plain("leaf", "return { 2 }")
    reloads(1)
    eq({ step(), other:reload_scripts() }, { { 2 }, 1 })
end

function T.test_a_module_that_was_edited_while_unwatched_is_not_used_as_it_was()
    local game = "local n = require 'middle' " .. logger("a", "n")
    write_plain("leaf", "return 1")
    write_plain("middle", "return (require 'leaf')")
    load("game", game)
    load("game", "")
    write_plain("leaf", "return 2")
    load("game", game)
    eq(step(), { 2 })
    load("game", "require 'leaf'")
    write_plain("leaf", "return 3")
    reloads(1)
    load("game", game)
    eq(step(), { 3 })
    reloads(0)
end

function T.test_a_module_that_uses_its_world_runs_for_each_world()
    write("types", "return w:component('Unit', { hp = 'i32' })")
    write_plain("middle", "return { Unit = require 'types' }")
    write("rules", logger "rule")
    local game =
        "require 'rules' w:system { name = 'make', run = function() w:spawn { [require('middle').Unit] = {} } end }"
    local other <close> = ecs.new_world()
    other:load_script(write("game", game))
    other:step(1)
    w:load_script(support.path "game")
    eq(step(), { "rule" })
    other:step(1)
    write("game", game .. "error 'no'")
    reload_fails "no"
    write("game", game .. "require 'middle'")
    reloads(1)
    eq({ step(), w:count(), other:count(), other:state "log" }, { { "rule" }, 2, 2, { "rule", "rule" } })
end

function T.test_a_module_that_only_keeps_its_world_runs_for_each_world_too()
    write("counter", "return function() return w:count() end")
    local other <close> = ecs.new_world()
    other:spawn()
    other:load_script(write("game", "local count = require 'counter' " .. logger("a", "count()")))
    w:load_script(support.path "game")
    eq(step(), { 0 })
end

function T.test_a_module_that_has_moved_is_followed_from_the_next_edit()
    local game = "local n = require 'config' " .. logger("a", "n")
    write("config", "return 1")
    load("game", game)
    package.path = package.path .. ";" .. support.path "config":gsub("config", "new_?")
    write("new_config", "return 2")
    os.remove(support.path "config")
    write("game", game .. "-- edited")
    reloads(1)
    eq(step(), { 2 })
    write("new_config", "return 3")
    reloads(1)
    eq(step(), { 3 })
end

function T.test_a_module_that_a_system_requires_is_tracked()
    write("late", "return 1")
    load("game", logger("a", "(require 'late')"))
    eq(step(), { 1 })
    write("late", "return return")
    reload_fails(support.path "late")
    eq(step(), { 1 })
    write("late", "return 2")
    reloads(1)
    eq(step(), { 2 })
end

function T.test_a_failed_reload_restores_package_loaded()
    write("config", "return {}")
    write("fresh", "return {}")
    load("game", "require 'config'")
    local original = package.loaded.config
    write("config", "return { edited = true }")
    write("game", "require 'config' require 'fresh' error 'no'")
    reload_fails "no"
    lu.assertIs(package.loaded.config, original)
    lu.assertNil(package.loaded.fresh)
end

function T.test_the_fix_may_be_in_a_module_that_never_loaded()
    load("game", "")
    write("game", "local n = require 'fresh' " .. logger("a", "n"))
    reload_fails "module 'fresh' not found"
    reloads(0)
    write("fresh", "return return")
    reload_fails(support.path "fresh")
    write("fresh", "return 5")
    reloads(1)
    eq(step(), { 5 })
end

function T.test_a_module_whose_error_was_caught_is_tracked()
    write("shaky", "error 'no'")
    load("game", "local ok = pcall(require, 'shaky') " .. logger("a", "ok"))
    write("shaky", "")
    eq({ step(), w:reload_scripts(), step() }, { { false }, 1, { true } })
end

function T.test_modules_that_require_each_other_fail_cleanly()
    write("ping", "require 'pong'")
    write("pong", "require 'ping'")
    support.raises(function() load("game", "require 'ping'") end, "overflow")
    load("game", logger "fine")
    eq(step(), { "fine" })
end

function T.test_a_script_that_is_being_saved_runs_from_its_last_text()
    write("config", "return 1")
    load("game", "local n = require 'config' " .. logger("a", "n"))
    os.remove(support.path "game")
    write("config", "return 2")
    reloads(1)
    eq(step(), { 2 })
end

os.exit(lu.LuaUnit.run(), true)
