-- The samples in samples/host and samples/waves.
local lu = require "luaunit"
local shell = require "shell"

local contains, eq = lu.assertStrContains, lu.assertEquals
local HOST, WAVES = shell.quote(os.getenv "SAMPLE_HOST"), shell.source .. "/samples/waves/"

TestSamples = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestSamples

local function edited(text, old, new)
    local result, count = text:gsub(old, new)
    eq(count, 1)
    return result
end

function T.test_the_host_prints_a_line_a_frame_and_scores()
    local out, err = shell.run(HOST .. " --frames 300")
    eq({ shell.count(out, "\n"), err }, { 300, "" })
    local energy, score = out:match "frame 300 +balls 200 +height [%d.]+ +energy ([%d.]+) +score (%d+)"
    lu.assertTrue(tonumber(energy) > 0 and tonumber(score) > 0)
    shell.run(HOST .. " --frames many", 2)
    contains(select(2, shell.run(HOST .. " absent.lua", 1)), "cannot open absent.lua")
end

function T.test_the_host_prints_errors_that_repeat_once()
    shell.script "for i = 1, 2 do w:system { name = 's' .. i, run = function() error('in ' .. w:frame()) end } end"
    eq(shell.count(select(2, shell.run(HOST .. " --frames 5 game.lua")), "stack traceback"), 1)
end

function T.test_editing_the_hosts_script_changes_the_game_and_keeps_its_entities()
    local text = shell.read(shell.source .. "/samples/host/game.lua")
    shell.write("game.lua", text)
    local host = shell.start(HOST .. " game.lua")
    host:await("stdout", "score [1-9]")
    shell.write("game.lua", text .. "oops(")
    host:await("stderr", "game.lua:%d+: unexpected symbol")
    text = edited(text, "POINTS_PER_JUMP = 1", "POINTS_PER_JUMP = -1000")
    shell.write("game.lua", edited(text, 'energy = "f32"', 'colour = "string", energy = "f64"'))
    host:await("stdout", "score %-%d")
    local out, err = host:interrupt()
    contains(err, "Charge.colour added")
    eq(shell.count(out, "balls 200 "), shell.count(out, "frame "))
    lu.assertNotStrContains(out, "energy 0.00")
end

function T.test_the_tower_wins_the_same_way_compiled_and_interpreted()
    local arguments = "run --frames 6000 " .. shell.quote(WAVES .. "game.lua")
    local out, err = shell.tide(arguments)
    eq({ shell.count(out, "Wave %d"), err }, { 5, "" })
    contains(out, "The tower won in wave 5: [1-9]%d kills, score [1-9]%d+%.\n$", true)
    eq(shell.run(("env TIDE_COMPILE=0 %s %s"):format(shell.quote(os.getenv "TIDE"), arguments)), out)
end

function T.test_a_tower_that_cannot_reach_loses()
    shell.write("game.lua", shell.read(WAVES .. "game.lua"))
    shell.write("balance.lua", edited(shell.read(WAVES .. "balance.lua"), "range = 15", "range = 0"))
    contains((shell.tide "run game.lua --frames 6000"), "The tower lost in wave 2: 0 kills, score 0.\n$", true)
end

os.exit(lu.LuaUnit.run())
