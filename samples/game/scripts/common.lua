-- What every part of the game shares: its resources, the prefabs, and a little geometry.
-- Position, Body, Sprite, Label, Chain, Speck, Input, Camera, Paused and Contact are the host's: see components.h.
local ecs = require "ecs"
local world = ecs.world()

local common = { WIDTH = 960, HEIGHT = 540 }

world:component("Velocity", { { "x", "f32" }, { "y", "f32" } }, { category = "Physics" })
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
---@return fun(x: number, y: number, values: table?): integer spawn
function common.spawner(name)
    local prefab = world:prefab("../prefabs/" .. name .. ".json")
    return function(x, y, values)
        values = values or {}
        values.Position = { x = x, y = y }
        return (world:instantiate(prefab, values))
    end
end

---@param x number
---@param y number
---@return number x of length one, or zero
---@return number y
---@return number length
function common.direction(x, y)
    local length = math.sqrt(x * x + y * y)
    if length < 1e-6 then return 0, 0, 0 end
    return x / length, y / length, length
end

---Eases a velocity towards (x, y). A higher rate is more sudden.
---@param v { x: number, y: number }
---@param x number
---@param y number
---@param rate number
---@param dt number
function common.steer(v, x, y, rate, dt)
    local share = math.min(rate * dt, 1)
    v.x, v.y = v.x + (x - v.x) * share, v.y + (y - v.y) * share
end

---Where the diver is, or the middle of the sea if there is none.
---@return { x: number, y: number }
function common.diver_position()
    return world:get(world:find "Diver", "Position") or { x = common.WIDTH / 2, y = common.HEIGHT / 2 }
end

return common
