-- A save of each version goes on as the game that wrote it did, with its pending events, timers and cursors.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local game = dofile "tests/data/saved_game.lua"

local function check_next_frames(world, log)
    table.move({}, 1, #log, 1, log)
    for _ = 1, 4 do
        world:step(0.5)
    end
    table.sort(log)
    lu.assertEquals(table.concat(log, "\n") .. "\n", support.read "tests/data/saved_game.txt")
end

local T = {}

function T.test_the_game_that_was_never_saved()
    local world <close> = ecs.new_world()
    local log = game.declare(world)
    game.play(world)
    check_next_frames(world, log)
end

for version = 1, 2 do
    local path = ("tests/data/version%d_game.save"):format(version)

    T["test_version_" .. version] = function()
        local world <close> = ecs.new_world()
        local log = game.declare(world)
        lu.assertEquals(support.read(path):byte(9), version)
        lu.assertEquals(world:load(path), {})
        lu.assertEquals(
            { world:count(), world:resource("Score").n, world:parent(2), world:get(16, "Bag").data },
            { 40, 77, world:find "hero", { gold = 16 } }
        )
        check_next_frames(world, log)
    end

    T["test_version_" .. version .. "_saved_again_by_a_tool_that_knows_no_types"] = function()
        local tool <close>, again = ecs.new_world(), support.file()
        tool:load(path)
        tool:save(again)
        local world <close> = ecs.new_world()
        local log = game.declare(world)
        world:load(again)
        check_next_frames(world, log)
    end
end

support.run("TestSaveVersions", T)
