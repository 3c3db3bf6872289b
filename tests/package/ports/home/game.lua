-- Reads a module and a prefab, which the check has given names outside ASCII.
local world = require("ecs").world()
local Pet = world:component("Pet", { x = "i32" })
local rules = require "règles"

world:system { name = "arrive", phase = "startup", run = function() world:load_scene "猫.json" end }
world:system { name = "walk", query = { Pet }, each = function(_, pet) pet.x = pet.x + rules.pace end }
world:system {
    name = "tell",
    phase = "render",
    query = { Pet },
    each = function(_, pet) print(("frame %d: the cat is at %d"):format(world:frame(), pet.x)) end,
}
