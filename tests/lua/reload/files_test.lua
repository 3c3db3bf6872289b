-- Edits are seen however an editor saves, and nothing else counts as one.
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals
local load, write, logger, step = support.load, support.write, support.logger, support.step
local reloads, write_bytes = support.reloads, support.write_bytes
local w

TestFiles = { tearDown = support.tearDown }
local T = TestFiles

function T.setUp() w = support.setUp() end

-- Polls for long enough that the files' times are trusted.
local function settle()
    local began = os.clock()
    repeat
        reloads(0)
    until os.clock() - began > 0.05
end

function T.test_edits_of_one_size_within_a_clock_tick()
    load("game", logger("a", 100))
    for n = 101, 400 do
        if n % 100 == 0 then settle() end
        write("game", logger("a", n))
        reloads(1)
        eq(step(), { n })
    end
end

function T.test_saving_the_same_text_is_no_edit()
    load("game", logger "a")
    settle()
    write("game", logger "a")
    reloads(0)
end

function T.test_saving_by_rename()
    load("game", logger("a", 1))
    local replacement = write("new", logger("a", 2))
    settle()
    assert(os.rename(support.path "game", support.path "backup"))
    reloads(0)
    assert(os.rename(replacement, support.path "game"))
    reloads(1)
    eq(step(), { 2 })
end

function T.test_an_empty_or_missing_file_is_unchanged()
    write("config", "return 1")
    load("game", "local n = require 'config' " .. logger("a", "n"))
    write_bytes(support.path "game", "")
    write_bytes(support.path "config", "\xEF\xBB\xBF")
    reloads(0)
    os.remove(support.path "game")
    reloads(0)
    write("config", "return 1")
    reloads(0)
    eq(step(), { 1 })
end

function T.test_a_script_may_start_empty()
    w:load_script(write_bytes(support.path "game", ""))
    write("game", logger "a")
    reloads(1)
    eq(step(), { "a" })
end

function T.test_every_stage_of_a_slow_write_loses_nothing()
    local text = support.HEAD .. "w:component('Unit', { hp = 'i32' }) " .. logger("begin", 0, "phase = 'startup',")
    local path = write_bytes(support.path "game", text .. logger("a", 1))
    w:load_script(path)
    local unit = w:get(w:spawn { Unit = { hp = 42 } }, "Unit")
    step()
    text = text .. logger("a", 2)
    for length = 0, #text do
        write_bytes(path, text:sub(1, length))
        w:reload_scripts()
    end
    eq({ step(), unit.hp }, { { 2 }, 42 })
end

function T.test_a_bom_a_shebang_and_crlf_keep_the_line_numbers()
    local bom = "\239\187\191"
    write_bytes(support.path "config", bom .. "return 7\r\n")
    local text = bom .. "#!/usr/bin/env lua\r\n" .. support.HEAD .. "local n = require 'config'\r\n" .. logger("a", "n")
    w:load_script(write_bytes(support.path "game", text))
    eq(step(), { 7 })
    write_bytes(support.path "game", text .. "\r\nerror 'here'\r\n")
    support.reload_fails "game.lua:4: here"
end

function T.test_only_text_loads()
    local binary = write_bytes(support.path "game", string.dump(function() end))
    support.raises(function() w:load_script(binary) end, binary, "must be text")
    local wide = write_bytes(support.path "wide", "\255\254x\0=\0001\0")
    support.raises(function() w:load_script(wide) end, wide, "UTF-16")
    support.raises(function() w:load_script "." end, "cannot")
end

function T.test_an_idle_check_makes_no_garbage()
    local function garbage()
        collectgarbage "stop"
        local before = collectgarbage "count"
        for _ = 1, 100 do
            w:reload_scripts()
        end
        local after = collectgarbage "count"
        collectgarbage "restart"
        return after - before
    end
    load("game", logger "a")
    -- Where file times have no fractions, a file is read again for two seconds.
    local began = os.time()
    repeat
        settle()
    until garbage() == 0 or os.time() - began > 3
    settle()
    eq(garbage(), 0)
end

os.exit(lu.LuaUnit.run(), true)
