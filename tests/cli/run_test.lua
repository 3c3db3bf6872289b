-- `tide run`.
local lu = require "luaunit"
local shell = require "shell"

local contains, eq, script, tide = lu.assertStrContains, lu.assertEquals, shell.script, shell.tide

TestRun = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestRun

local COUNTER = [[
local count = w:resource("Count", { n = "i32" })
w:system { name = "begin", phase = "startup", run = function() w:spawn() end }
w:system { name = "count", run = function() count.n = count.n + 1 print(count.n, w:count()) end }
]]

function T.test_frames_and_fps()
    script "w:system { name = 'show', run = function(dt) print(w:frame(), 1 / dt) end }"
    eq(tide "run game.lua --frames 2", "1\t60.0\n2\t60.0\n")
    eq(tide "run --fps 0.001 --frames 3 --threads 2 game.lua", "1\t0.001\n2\t0.001\n3\t0.001\n")
end

function T.test_a_script_may_step_its_own_world()
    script(COUNTER .. "w:step(1)")
    eq(tide "run game.lua --frames 1", "1\t1\n2\t1\n")
end

function T.test_modules_beside_the_script_come_first()
    shell.write("config.lua", "return 'outside'")
    shell.write("game/config.lua", "return 'beside'")
    shell.write("game/ai/init.lua", "return 'folder'")
    shell.write("game/main.lua", "print(require 'config', (require 'ai'))")
    eq(tide "run game/main.lua --frames 0", "beside\tfolder\n")
end

function T.test_an_error_in_a_system_ends_the_run_and_spares_the_save()
    script(COUNTER .. "w:system { name = 'bad', run = function() assert(count.n < 2, 'boom') end }")
    local out, err = tide("run game.lua --frames 9 --save out.save", 1)
    eq({ out, shell.read "out.save" }, { "1\t1\n2\t1\n" })
    for _, part in ipairs { "bad", "boom", "game.lua:4:", "stack traceback" } do
        contains(err, part)
    end
end

function T.test_save_then_load_carries_on()
    script(COUNTER .. "w:resource('Old', { gone = 'i32', kept = 'i32' })")
    tide "run game.lua --frames 2 --save out.save"
    script(COUNTER .. "w:resource('Old', { kept = 'i32' })")
    local out, err = tide "run game.lua --frames 1 --load out.save"
    eq(out, "3\t1\n")
    contains(err, "warning: out.save: Old.gone")
    contains(select(2, tide("run game.lua --frames 1 --load game.lua", 1)), "game.lua")
    out, err = tide("run game.lua --frames 1 --save no/such.save", 1)
    eq({ out, shell.read "out.save.probe" }, { "" })
    contains(err, "cannot write 'no/such.save'")
end

function T.test_a_save_does_not_replace_a_scene()
    script(COUNTER)
    shell.write("level.json", '{ "entities": [] }')
    local out, err = tide("run game.lua --frames 1 --save level.json", 1)
    eq({ out, shell.read "level.json" }, { "", '{ "entities": [] }' })
    contains(err, "would replace 'level.json'")
    shell.write("ship.prefab", "\u{FEFF}{}")
    tide("run game.lua --frames 1 --save ship.prefab", 1)
    tide "run game.lua --frames 1 --save mine.json"
    tide "run game.lua --frames 1 --load mine.json --save mine.json"
    eq(tide "run game.lua --frames 1 --load mine.json", "3\t1\n")
end

function T.test_a_resource_that_is_newer_than_the_save_exists_and_a_removed_one_does_not()
    local gone = "w:resource('Gone', { n = 'i32' }) "
    script(gone .. "w:system { name = 's', run = function() w:remove_resource 'Gone' end }")
    tide "run game.lua --frames 1 --save out.save"
    script(gone .. [[local new = w:resource("New", { n = { "i32", default = 7 } })
        w:system { name = 's', run = function() print(new.n, w:resource "Gone") end }]])
    local out, err = tide "run game.lua --frames 1 --load out.save"
    eq(out, "7\tnil\n")
    contains(err, "the resource New is not in it")
end

function T.test_stats()
    script [[w:spawn_many(500, { [w:component("P", { x = "f32" })] = {} })
        w:system { name = "drift", query = { "P" }, each = function(e, p) p.x = p.x + 1 end, compile = true }
        w:system { name = "rare", every = 0.1, query = { "P" }, each = function() end, compile = false }]]
    local out = tide "run game.lua --frames 30 --stats"
    contains(out, "^30 frames, [%d.]+ ms each.* 500 entities", true)
    contains(out, "drift +update +blocks +500 ", true)
    contains(out, "rare +update +interpreter +500 +[%d.]+ +0.17 +[%d.]+ +[%d.]+%%", true)
end

function T.test_ctrl_c_stops_between_frames_and_saves()
    script(COUNTER)
    local began, game = os.time(), shell.start_tide "run game.lua --fps 20 --save out.save"
    game:await("stdout", "\n3\t1\n")
    local frames = shell.count(game:interrupt(), "\n")
    lu.assertTrue(frames <= 20 * (os.time() - began + 1), "the run did not keep to real time")
    eq(tide "run game.lua --frames 1 --load out.save", ("%d\t1\n"):format(frames + 1))
end

-- As `timeout` sends it: to the process, and then to its group.
function T.test_a_signal_that_comes_twice_at_once_counts_once()
    script(COUNTER .. [[w:system { name = "signal", run = function()
        os.execute "kill -TERM $PPID; until [ $((n += 1)) = 999 ]; do :; done; kill -TERM $PPID" end }]])
    tide "run game.lua --save out.save"
    lu.assertNotNil(shell.read "out.save")
end

function T.test_ctrl_c_stops_an_endless_loop()
    script [[w:system { name = "spin", run = function() print "spinning" io.flush()
        while true do pcall(function() while true do end end) end end }]]
    local game = shell.start_tide "run game.lua"
    game:await("stdout", "spinning")
    contains(select(2, game:interrupt()), "game.lua:2: interrupted\nstack traceback")

    game = shell.start_tide "run game.lua --save out.save"
    game:await("stdout", "spinning")
    game:signal "TERM"
    os.execute "sleep 2"
    eq({ select(2, game:stop "TERM") }, { "signal", 15 })
    lu.assertNil(shell.read "out.save")
end

function T.test_a_run_with_nothing_to_run_says_so()
    shell.write("game.lua", "require('ecs').new_world():system { name = 'lost', run = print }")
    local game = shell.start_tide "run game.lua"
    game:await("stderr", "warning: game.lua declares no systems in ecs.world")
    game:interrupt()
end

function T.test_an_error_that_repeats_with_another_address_or_line_is_printed_once()
    script [[local kept, n = {}, 0
        w:system { name = "a", run = function() kept[#kept + 1] = {} error("bad " .. tostring(kept[#kept])) end }
        for _, name in ipairs { "spin1", "spin2" } do
            w:system { name = name, run = function()
                while true do
                    n = n + 1
                    n = n - 2 * n
                end
            end }
        end]]
    local _, err = tide("run game.lua --watch --budget 0.5 --frames 10", 1)
    eq({ shell.count(err, "bad table"), shell.count(err, "'spin1'"), shell.count(err, "'spin2'") }, { 1, 1, 1 })
end

function T.test_watch_reloads_and_outlives_every_kind_of_error()
    script(COUNTER)
    local game = shell.start_tide "run game.lua --watch --budget 0.5"
    game:await("stdout", "1\t1\n")
    script(COUNTER .. "x = = 1")
    game:await("stderr", "game.lua:4: unexpected symbol")
    script(COUNTER .. "while true do end")
    game:await("stderr", "game.lua:4: stopped at the time budget")
    script(COUNTER .. [[local n = 0
        w:system { name = 'bad', run = function() n = n + 1 print('try ' .. n) error('boom ' .. n) end }]])
    game:await("stdout", "try 12\n")
    script(COUNTER:gsub('n = "i32"', '%0, extra = "f32"') .. "w:system { name = 'fine', run = function() end }")
    game:await("stderr", "Count.extra added")
    script "left = = broken"
    game:await("stderr", "game.lua:1: unexpected symbol")
    local out, err = game:interrupt()
    contains(err, "reloaded game.lua in [%d.]+ ms\n  systems replaced: begin, count\n  systems added: fine\n", true)
    contains(err, "systems removed: bad")
    eq({ shell.count(err, "4: unexpected symbol"), shell.count(err, "boom") }, { 1, 1 })
    eq(out:match "(%d+)\t1\n[^\t]*$", tostring(shell.count(out, "\t")))
end

function T.test_watch_has_a_budget_by_default()
    script "w:system { name = 'spin', run = function() while true do end end }"
    contains(select(2, tide("run game.lua --watch --frames 1", 1)), "time budget of 2")
end

function T.test_inspect_prints_its_address_and_can_start_paused()
    script(COUNTER)
    if os.getenv "TIDE_HAS_INSPECTOR" ~= "1" then
        return contains(select(2, tide("run game.lua --inspect", 1)), "no inspector")
    end
    local out, err = tide "run game.lua --inspect --frames 2"
    eq(out, "1\t1\n2\t1\n")
    contains(err, "http://127.0.0.1:")
    local game = shell.start_tide "run game.lua --inspect --paused --frames 2"
    game:await("stderr", "http://")
    os.execute "sleep 0.2"
    eq(game:interrupt(), "")
end

os.exit(lu.LuaUnit.run())
