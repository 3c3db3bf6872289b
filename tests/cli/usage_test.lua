-- Help, the version, and mistakes on the command line.
local lu = require "luaunit"
local shell = require "shell"

local contains, eq, script, tide = lu.assertStrContains, lu.assertEquals, shell.script, shell.tide

TestUsage = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestUsage

function T.test_help_has_examples()
    local help = tide "--help"
    contains(help, "Examples:\n  tide run game.lua")
    eq({ (tide "run game.lua -h"), (tide "help"), select(2, tide("", 2)) }, { help, help, help })
end

function T.test_version() lu.assertStrMatches((tide "--version"), "tide %d+%.%d+%.%d+ %(Lua 5%.[45]%.%d+%)\n") end

function T.test_a_usage_error_exits_2_and_runs_nothing()
    script "print 'ran'"
    for arguments, message in pairs {
        ["play game.lua"] = "no command 'play'",
        ["game.lua"] = "'tide run game.lua'",
        ["run"] = "run needs a script",
        ["dump"] = "dump needs a save file",
        ["run game.lua other.lua"] = "no use for 'other.lua'",
        ["run game.lua --frame 3"] = "no option '--frame'",
        ["types game.lua --watch"] = "types has no option '--watch'",
        ["run game.lua --frames"] = "--frames needs a value",
        ["run game.lua --save --stats"] = "--save needs a value",
        ["run game.lua --save="] = "--save needs a file",
        ["run game.lua --frames -1"] = "not '-1'",
        ["run game.lua --frames 1.5"] = "whole number",
        ["run game.lua --frames 99999999999999999999"] = "whole number",
        ["run game.lua --fps 0"] = "not '0'",
        ["run game.lua --fps nan"] = "not 'nan'",
        ["run game.lua --inspect=70000"] = "65535",
        ["run game.lua --watch=yes"] = "takes no value",
        ["run game.lua --inspect 8080"] = "--inspect=PORT",
        ["run game.lua --save ./game.lua"] = "would replace the script",
        ["run game.lua --paused"] = "needs --inspect",
    } do
        local out, err = tide(arguments, 2)
        eq(out, "")
        contains(err, message)
    end
end

function T.test_a_script_that_does_not_load_exits_1()
    script "\nx = = 1"
    for _, command in ipairs { "run", "run --watch", "explain", "types" } do
        local out, err = tide(command .. " game.lua", 1)
        eq({ out, shell.count(err, "game.lua:2:") }, { "", 1 })
        contains(select(2, tide(command .. " absent.lua", 1)), "cannot open absent.lua")
    end
end

function T.test_options_go_anywhere_until_two_dashes()
    shell.write("-odd.lua", "print(arg[0])")
    eq(tide "run --frames=0 -- -odd.lua", "-odd.lua\n")
end

function T.test_types_keeps_what_the_script_prints_out_of_its_output()
    script "print('one', 2) io.write 'three' w:tag 'Frozen'"
    local out, err = tide "types game.lua"
    contains(out, "---@class Frozen")
    eq({ out:sub(1, 8), err }, { "---@meta", "one\t2\nthree" })
    script "ecs.new_world():tag 'Frozen'"
    contains(select(2, tide "types game.lua"), "declares no types in ecs.world()")
    local module = tide "types"
    lu.assertStrMatches(module, "%-%-%-@meta ecs\n.*function World:spawn.*function World:defer.*\nreturn ecs\n")
    eq({ select(2, module:gsub("@meta", "")), (select(2, load(module))) }, { 1 })
end

os.exit(lu.LuaUnit.run())
