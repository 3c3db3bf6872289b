-- What makes a blow felt: ripples, sparks, scores that float up, a shaking camera, and a blast through the plankton.
require "common"
local ecs = require "ecs"
local world = ecs.world()

local vec2 = ecs.vec2
local effects = {}

local Fade = world:component("Fade", { { "age", "f32" }, { "life", "f32", default = 0.5 } }, { category = "Drawing" })
local Ripple = world:component("Ripple", { { "reach", "f32" } }, { category = "Drawing" })
local shake = world:resource("Shake", { { "pixels", "f32", min = 0, max = 30 } })

-- A ring that spreads from the latest blast, and throws the plankton outwards.
local blast = world:resource("Blast", { { "x", "f32" }, { "y", "f32" }, { "radius", "f32" }, { "reach", "f32" } })

---@param at ecs.vec2
---@param reach number
function effects.blast(at, reach)
    if reach > blast.reach - blast.radius then
        blast.x, blast.y, blast.radius, blast.reach = at.x, at.y, 0, reach
    end
end

---@param pixels number
function effects.shake(pixels) shake.pixels = math.max(shake.pixels, pixels) end

---@param at ecs.vec2
---@param reach number
---@param color table
function effects.ripple(at, reach, color)
    world:spawn {
        Position = at,
        Sprite = { shape = "ring", color = color },
        [Ripple] = { reach = reach },
        [Fade] = { life = 0.35 },
    }
end

---@param at ecs.vec2
---@param color table
function effects.burst(at, color)
    effects.blast(at, 110)
    for _ = 1, 14 do
        local angle, speed = 2 * math.pi * world:random(), world:random(60, 300)
        world:spawn {
            Position = at,
            Velocity = vec2(speed, 0):rotated(angle),
            Sprite = { radius = 1 + 2 * world:random(), color = color },
            [Fade] = {},
        }
    end
end

---@param at ecs.vec2
---@param text string
function effects.popup(at, text)
    world:spawn {
        Position = at - vec2(0, 20),
        Velocity = { y = -50 },
        Label = { text = text, color = { r = 255, g = 225, b = 130 } },
        [Fade] = { life = 0.7 },
    }
end

world:system {
    name = "fade",
    query = { Fade, ecs.optional "Sprite", ecs.optional(Ripple) },
    each = function(e, fade, sprite, ripple, dt)
        fade.age = fade.age + dt
        local left = 1 - fade.age / fade.life
        if left <= 0 then
            world:destroy(e)
        elseif sprite then
            sprite.alpha = left
            if ripple then sprite.radius = ripple.reach * (1 - left * left) end
        end
    end,
}

world:system {
    name = "quake",
    run = function(dt)
        local camera, time = world:resource "Camera", world:time()
        blast.radius = math.min(blast.radius + 620 * dt, blast.reach)
        shake.pixels = math.max(shake.pixels - 30 * dt, 0)
        camera.x, camera.y = shake.pixels * math.sin(71 * time), shake.pixels * math.cos(53 * time)
    end,
}

return effects
