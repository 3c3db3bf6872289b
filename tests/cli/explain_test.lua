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
    if p.id <= 20 then print "noise" end
end }
w:system { name = "plain", query = { P }, compile = false, each = function(e, p) p.x = 0 end }
w:system { name = "whole", run = function() io.write "noise" end }
w:system { name = "later", every = 1000, query = { P }, each = function() end }
]]

function T.test_each_system_gets_a_verdict_and_each_exit_its_line()
    script(GAME)
    local out, err = tide "explain game.lua --frames 5"
    contains(out, "game.lua, over 5 frames:\n")
    contains(out, "clean: compiled, 1000 entities a run, 0% left the kernel\n")
    contains(out, "leaky: compiled, 1000 entities a run, 2% left the kernel\n    game.lua:5:")
    contains(out, "plain: interpreted, 1000 entities a run\n")
    contains(out, "whole: has no `each`")
    contains(out, "later: never ran")
    lu.assertNotStrContains(out .. err, "noise")
end

function T.test_listing_adds_the_programs()
    script(GAME)
    local short, long = tide "explain game.lua --frames 2", tide "explain game.lua --frames 2 --listing"
    contains(long, "clean: [^\n]*\n    ", true)
    lu.assertTrue(#long > #short)
end

function T.test_an_error_is_told_once_and_the_rest_is_still_explained()
    script(GAME .. "w:system { name = 'bad', run = function() error 'boom' end }")
    local out, err = tide("explain game.lua --frames 3", 1)
    contains(out, "clean: compiled")
    lu.assertEquals(shell.count(err, "boom"), 1)
end

os.exit(lu.LuaUnit.run())
