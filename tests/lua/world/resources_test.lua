-- Declaring, setting and removing resources.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
end

function T.test_resources()
    local fields = { points = { "i32", default = 5 }, title = "string" }
    local score = w:resource("Score", fields)
    score.points = score.points + 1
    eq(w:resource("Score", fields).points, 6)
    w:set_resource("Score", { title = "new" })
    eq({ ecs.copy(score), w:resources().Score.title, w:count() }, { { points = 5, title = "new" }, "new", 0 })
    w:remove_resource("Score")
    lu.assertNil((w:resource("Score")))
    raises("Score", function() return score.points end)
end

function T.test_resources_are_removed_and_set_again()
    local ref = w:resource("Score", { n = { "i32", default = 2 } })
    eq({ w:remove_resource "Score", w:remove_resource "Score", w:resources(), w:resource(Num) }, { true, false, {} })
    w:set_resource "Score"
    eq({ ref.n, w:resources().Score == ref }, { 2, true })
    raises("Score.n", w.set_resource, w, "Score", { n = "" })
end

support.run("resources", T)
