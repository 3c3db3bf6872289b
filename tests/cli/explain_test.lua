-- `tide explain`.
local lu = require "luaunit"
local shell = require "shell"

local contains, script, tide = lu.assertStrContains, shell.script, shell.tide

TestExplain = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestExplain

local GAME = [[
local P = w:component("P", { x = "f32", id = "i32" })
for i = 1, 1000 do w:spawn { P = { id = i } } end
w:system { name = "clean", query = { P }, compile = true, each = function(e, p, dt) p.x = p.x + dt end }
w:system { name = "leaky", query = { P }, compile = true, each = function(e, p)
    if p.id <= 20 then print("noi" .. "se") end
end }
w:system { name = "plain", query = { P }, compile = false, each = function(e, p) p.x = 0 end }
w:system { name = "whole", run = function() io.write("noi" .. "se") end }
w:system { name = "later", every = 1000, query = { P }, each = function() end }
]]

function T.test_each_system_gets_a_verdict_and_each_exit_its_line()
    script(GAME)
    local out, err = tide "explain game.lua --frames 5"
    contains(out, "game.lua, over 5 frames of ")
    contains(out, "clean: blocks, 1000 entities a run\n")
    contains(out, "leaky: %a+, 1000 entities a run\n", true)
    contains(out, "game.lua:5: it calls the C function print")
    contains(out, "plain: interpreter, 1000 entities a run\n")
    contains(out, "whole: %a+\n", true)
    contains(out, "later: never ran")
    lu.assertNotStrContains(out .. err, "noise")
end

function T.test_the_costliest_system_comes_first_with_its_costliest_line_and_shares_add_up()
    script(GAME .. [[
w:system { name = "slow", run = function()
    local text = ""
    for _ = 1, 2000 do text = ("x"):rep(50000) end
    return text
end }
]])
    local out, total = tide "explain game.lua --frames 3", 0
    contains(out, "frames of [^\n]*\n[^\n]* slow: [^\n]*\n +%d+%% game.lua:12: for _ = 1, 2000 do", true)
    for whole, tenth in out:gmatch "\n *(%d+)%.(%d)%% +[%d.]+ ms" do
        total = total + whole * 10 + tenth
    end
    lu.assertEquals(total, 1000)
end

function T.test_an_enum_that_is_compared_with_no_member_is_flagged()
    script [[
local Mob = w:component("Mob", { state = w:enum("State", { "idle", "flee" }), fear = "f32" })
w:spawn_many(100, { Mob = {} })
w:system { name = "fear", query = { Mob }, each = function(_, mob)
    local state = mob.state
    if state == "idle" then mob.fear = 0 elseif state == "flea" then mob.fear = 1 end
end }
]]
    local out = tide "explain game.lua --frames 2"
    contains(out, "game.lua:5: 'flea' is no member of State")
    lu.assertEquals(shell.count(out, "no member"), 1)
end

function T.test_each_use_of_what_is_not_portable_is_named()
    script [[
local sin, portable = math.sin, require("ecs").math
local function never(x) return math.exp(x) + x ^ 2 + math.sqrt(x) + portable.cos(x) end
w:system { name = "wave", compile = false, run = function(dt)
    local math = portable
    return sin(dt) + sin(dt) + math.tan(dt) + dt ^ 1.5, never
end }
local curves = { math.atan }
]]
    local named = {}
    for line, name in tide("explain game.lua --frames 1"):gmatch "game.lua:(%d+): (%S+) is not portable" do
        named[#named + 1] = line .. " " .. name
    end
    lu.assertEquals(named, { "2 math.exp", "5 math.sin", "5 ^", "7 math.atan" })
    script(GAME)
    lu.assertNotStrContains(tide "explain game.lua --frames 1", "may differ")
end

function T.test_listing_adds_the_programs()
    script(GAME)
    local short, long = tide "explain game.lua --frames 2", tide "explain game.lua --frames 2 --listing"
    contains(long, "kernel: blocks")
    lu.assertTrue(#long > #short)
end

function T.test_an_error_is_told_once_and_the_rest_is_still_explained()
    script(GAME .. "w:system { name = 'bad', run = function() error 'boom' end }")
    local out, err = tide("explain game.lua --frames 3", 1)
    contains(out, "clean: blocks")
    lu.assertEquals(shell.count(err, "boom"), 1)
end

os.exit(lu.LuaUnit.run())
