-- The player: a diver who is steered, and an anchor that only follows, on an elastic chain. Swimming in circles winds
-- it up, and it kills only while it is fast.
local common = require "common"
local ecs = require "ecs"
local effects = require "effects"
local rules = require "round"
local world = ecs.world()

local round, vec2 = common.round, ecs.vec2

local Diver = world:component("Diver", {
    { "speed", "f32", default = 330, min = 100, max = 700 },
    { "shield", "f32", min = 0, max = 10, tooltip = "Seconds for which nothing hurts" },
})
local Anchor = world:component("Anchor", {
    { "slack", "f32", default = 50, min = 0, max = 200, tooltip = "How far the chain reaches before it pulls" },
    { "pull", "f32", default = 30, min = 5, max = 100 },
    { "deadly_speed", "f32", default = 260, min = 0, max = 800, label = "deadly speed" },
    { "deadly", "bool", readonly = true },
})
local Pearl = world:tag "Pearl"
local Wave = world:tag "Wave"

local spawn_diver = common.spawner "diver"
local spawn_wave = common.spawner "wave"

world:system {
    name = "dive_in",
    phase = "startup",
    run = function() spawn_diver(vec2(common.WIDTH / 2, common.HEIGHT - 170)) end,
}

local function release_wave(at, reach)
    spawn_wave(at, { Ripple = { reach = reach } })
    effects.blast(at, reach)
    effects.shake(10)
end

world:system {
    name = "swim",
    query = { Diver, "Position", "Velocity", "Sprite" },
    each = function(_, diver, p, v, sprite, dt)
        local input = world:resource "Input"
        common.steer(v, vec2(input):normalized() * diver.speed, 8, dt)
        sprite.angle = v:angle()
        diver.shield = math.max(diver.shield - dt, 0)
        sprite.alpha = diver.shield % 0.2 > 0.1 and 0.25 or 1
        if input.action and round.state == "playing" and round.pearls >= rules.WAVE_PEARLS then
            round.pearls = 0
            release_wave(p, 340)
        end
    end,
}

world:system {
    name = "swing",
    query = { Anchor, ecs.readonly "Chain", ecs.readonly "Position", "Velocity", "Sprite" },
    each = function(e, anchor, chain, p, v, sprite, dt)
        local holder = world:get(chain.to, "Position") or p
        local towards = holder - p
        -- The chain stiffens as it stretches, or the anchor would orbit far outside the fight.
        local stretch = math.max(towards:length() - anchor.slack, 0)
        local pull = stretch * math.min(1 + (stretch / 110) ^ 2, 5) * anchor.pull * dt
        v.x, v.y = (v + towards:normalized() * pull):unpack()
        common.steer(v, vec2(), 1.1, dt)

        local deadly = v:length() > anchor.deadly_speed
        world:patch(e, Anchor, { deadly = deadly })
        sprite.angle = (-towards):angle()
        sprite.color = deadly and { r = 255, g = 190, b = 70 } or { r = 110, g = 130, b = 150 }
    end,
}

world:system {
    name = "attract_pearls",
    query = { ecs.readonly "Position", "Velocity", with = { Pearl } },
    each = function(_, p, v, dt)
        local towards = common.diver_position() - p
        common.steer(v, towards:normalized() * (towards:length() < 130 and 520 or 25), 6, dt)
    end,
}

world:system {
    name = "touch_diver",
    on = "Contact",
    query = { Diver, "Position" },
    each = function(_, diver, p, contact)
        if world:has(contact.other, Pearl) then
            world:destroy(contact.other)
            round.pearls = math.min(round.pearls + 1, rules.WAVE_PEARLS)
            round.score = round.score + 50
            effects.ripple(p, 30, { r = 255, g = 255, b = 255 })
        elseif world:alive(contact.other) and diver.shield == 0 then
            diver.shield = 2
            round.lives, round.combo = round.lives - 1, 0
            effects.ripple(p, 260, { r = 255, g = 60, b = 60 })
            release_wave(p, 130) -- room to recover in
        end
    end,
}

world:system {
    name = "spread_waves",
    query = { ecs.readonly "Sprite", "Body", with = { Wave } },
    each = function(_, sprite, body) body.radius = sprite.radius end,
}

-- Everything with a body stays in the sea. The diver slides along its edge, and the rest bounce.
local function confine(position, speed, low, high, bounce)
    if position < low then
        return low, math.abs(speed) * bounce
    elseif position > high then
        return high, -math.abs(speed) * bounce
    end
    return position, speed
end

world:system {
    name = "move",
    phase = "post_update",
    query = { "Position", "Velocity", ecs.optional "Body", ecs.optional(Diver) },
    each = function(_, p, v, body, diver, dt)
        p.x, p.y = (p + v * dt):unpack()
        if body then
            local bounce = diver and 0 or 0.8
            p.x, v.x = confine(p.x, v.x, body.radius, common.WIDTH - body.radius, bounce)
            p.y, v.y = confine(p.y, v.y, body.radius, common.HEIGHT - body.radius, bounce)
        end
    end,
}
