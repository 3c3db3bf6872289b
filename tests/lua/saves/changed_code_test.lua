-- Saves and snapshots from before the code changed.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w

function T.setUp() w = ecs.new_world() end

-- Two functions that each take a world to the state that `w` has now.
local function ways_back()
    local path, snapshot = support.file(), w:snapshot()
    w:save(path)
    return { function(world) world:load(path) end, function(world) world:restore(snapshot) end }
end

function T.test_a_newer_resource_has_its_default_and_a_removed_one_stays_removed()
    w:resource("Boss", { hp = "i32" })
    w:remove_resource "Boss"
    for _, go_back in ipairs(ways_back()) do
        local later = ecs.new_world()
        later:resource("Chief", { hp = "i32" }, { was = "Boss" })
        local weather = later:resource("Weather", { sky = { "string", default = "clear" } })
        weather.sky = "grey"
        go_back(later)
        eq(weather.sky, "clear")
        lu.assertNil(later:resource "Chief")
    end
end

function T.test_a_resource_that_a_step_made_is_part_of_the_game()
    for _, go_back in ipairs(ways_back()) do
        local later = ecs.new_world()
        later:system { name = "summon", run = function() later:resource("Boss", { hp = "i32" }) end }
        later:step(1)
        local summoned = later:snapshot()
        go_back(later)
        lu.assertNil(later:resource "Boss")

        later:restore(summoned)
        later:resource("Boss", { hp = "i32" })
        go_back(later)
        eq(later:resource("Boss").hp, 0)
    end
end

local function declare_loot(world, old)
    local function names(gone, ...) return old and { gone, ... } or { ... } end
    world:enum("Kind", names("bomb", "coin", "gem"))
    world:enum("Unused", names("none", "some"))
    world:flags("Traits", names("cursed", "heavy"))
    world:variant("Effect", { burn = "i32", curse = old and "string" or nil, heal = "string" })
    world:component("Loot", {
        kind = { "Kind", default = "gem" },
        kinds = ecs.list "Kind",
        prices = ecs.map("Kind", "i32"),
        traits = "Traits",
        effect = { "Effect", default = { heal = "slowly" } },
        unused = { "Unused", default = "some" },
    })
end

function T.test_deleted_members_can_be_skipped()
    declare_loot(w, true)
    local hit = w:spawn {
        Loot = {
            kind = "bomb",
            kinds = { "gem", "bomb" },
            prices = { bomb = 1, coin = 2 },
            traits = { "cursed", "heavy" },
            effect = { curse = "toad" },
        },
    }
    local spared, path = w:spawn { Loot = { kind = "coin", effect = { burn = 3 } } }, support.file()
    w:save(path)

    local later = ecs.new_world()
    declare_loot(later, false)
    raises("cannot hold", later.load, later, path)
    raises("'skip' or 'error'", later.load, later, path, { unknown = true })
    eq(later:load(path, { unknown = "skip" }), { "Effect.curse", "Kind.bomb", "Traits.cursed" })
    local expected = later:spawn { Loot = { kinds = { "gem", "coin" }, prices = { coin = 2 }, traits = { "heavy" } } }
    eq(ecs.copy(later:get(hit, "Loot")), ecs.copy(later:get(expected, "Loot")))
    eq({ later:get(spared, "Loot").kind, later:get(spared, "Loot").effect.burn }, { "coin", 3 })
end

support.run("older state", T)
