-- What every part of the game shares: its resources, the prefabs, and steering.
-- Position, Body, Sprite, Label, Chain, Speck, Input, Camera, Paused and Contact are the host's: see components.h.
local ecs = require "ecs"
local world = ecs.world()

local common = { WIDTH = 960, HEIGHT = 540 }

world:component("Velocity", { { "x", "f32" }, { "y", "f32" } }, { category = "Physics" })
world:methods("Position", ecs.vec2)
world:methods("Velocity", ecs.vec2)
world:tag("Stray") -- is cleared away between rounds

common.round = world:resource("Round", {
    { "state", world:enum("RoundState", { "title", "playing", "over" }) },
    { "clock", "f32", min = 0, max = 60, tooltip = "Seconds since the state began" },
    { "lives", "i32", min = 0, max = 5 },
    { "pearls", "i32", min = 0, max = 5, tooltip = "Five make a wave" },
    { "score", "i32", category = "Score" },
    { "best", "i32", category = "Score" },
    { "combo", "i32", category = "Score" },
    { "combo_left", "f32", label = "combo ends in", category = "Score" },
    { "next_enemy", "f32", hidden = true },
})

---@param name string
---@return fun(at: ecs.vec2, values: table?): integer spawn
function common.spawner(name)
    local prefab = world:prefab("../prefabs/" .. name .. ".json")
    return function(at, values)
        values = values or {}
        values.Position = ecs.vec2(at)
        return (world:instantiate(prefab, values))
    end
end

---Eases a velocity towards the one that is wanted. A higher rate is more sudden.
---@param v ecs.vec2
---@param wanted ecs.vec2
---@param rate number
---@param dt number
function common.steer(v, wanted, rate, dt)
    v.x, v.y = v:lerp(wanted, math.min(rate * dt, 1)):unpack()
end

---Where the diver is, or the middle of the sea if there is none.
---@return ecs.vec2
function common.diver_position()
    return world:get(world:find "Diver", "Position") or ecs.vec2(common.WIDTH, common.HEIGHT) / 2
end

return common
