-- The benchmarks' games do the same work as their twins, and compiling them changes nothing.
local catalog = require "games.catalog"
local lu = require "luaunit"

local SIZE, FRAMES = 1500, 120

TestGames = {}

for _, game in ipairs(catalog.list()) do
    local name = game.name .. "_" .. game.form
    TestGames["test_compiling_leaves_" .. name .. "_alone"] = function()
        lu.assertNil(catalog.compare_tiers(game, 300, 60))
    end
    TestGames["test_" .. name .. "_agrees_with_its_twin"] = function()
        local _, ours = catalog.play(game.name, game.form, SIZE, FRAMES)
        local _, twins = catalog.play(game.name, "plain", SIZE, FRAMES)
        lu.assertNil(catalog.compare_summaries(ours(), twins()))
    end
end

function TestGames.test_a_summary_that_is_far_off_or_incomplete_is_told()
    lu.assertEquals(catalog.compare_summaries({ kills = 50 }, { kills = 100 }), "kills is 50, and 100 in the twin")
    lu.assertEquals(catalog.compare_summaries({}, { kills = 100 }), "kills is nil, and 100 in the twin")
end

os.exit(lu.LuaUnit.run())
