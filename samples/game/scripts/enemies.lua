-- Jellies drift after the diver, darts take aim and charge, and puffers take two blows and burst into jellies.
local common = require "common"
local ecs = require "ecs"
local effects = require "effects"
local rules = require "round"
local world = ecs.world()

local round, vec2 = common.round, ecs.vec2

local Enemy = world:component("Enemy", {
    { "speed", "f32", min = 0, max = 800 },
    { "health", "i32", default = 1, min = 1, max = 5 },
    { "points", "i32", default = 10 },
    { "brood", "i32", min = 0, max = 12, tooltip = "How many jellies it bursts into" },
    { "age", "f32" },
    { "dazed", "f32", tooltip = "Seconds until it can be struck again" },
})
local Charger = world:component("Charger", { { "period", "f32", default = 2.4, min = 1.5, max = 6 } })
-- It fades in, and can neither hurt nor be hurt.
local Hatching = world:component("Hatching", { { "left", "f32", default = 1 } })

local spawn_jelly = common.spawner "jelly"
local spawn_dart = common.spawner "dart"
local spawn_puffer = common.spawner "puffer"
local spawn_pearl = common.spawner "pearl"

local function place_away_from(diver)
    local at
    repeat
        at = vec2(world:random(50, common.WIDTH - 50), world:random(50, common.HEIGHT - 50))
    until at:distance(diver) > 250
    return at
end

world:system {
    name = "spawn_enemies",
    when = function() return round.state == "playing" and round.clock >= round.next_enemy end,
    run = function()
        local progress = math.min(round.clock / rules.SECONDS, 1)
        local at = place_away_from(common.diver_position())
        local roll = world:random()
        if progress > 0.3 and roll < 0.17 then
            spawn_puffer(at)
        elseif progress > 0.15 and roll < 0.42 then
            spawn_dart(at)
        else
            for _ = 1, 2 + math.floor(3.5 * progress) do
                spawn_jelly(at + vec2(world:random(-40, 40), world:random(-40, 40)))
            end
        end
        round.next_enemy = round.clock + 1.3 - 0.8 * progress
    end,
}

world:system {
    name = "hatch",
    query = { Hatching, "Sprite", "Body", "Velocity" },
    each = function(e, hatching, sprite, body, v, dt)
        hatching.left = hatching.left - dt
        common.steer(v, vec2(), 3, dt)
        sprite.alpha = 0.5 - 0.4 * hatching.left
        if hatching.left <= 0 then
            sprite.alpha, body.is.enemy = 1, true
            world:remove(e, Hatching)
        end
    end,
}

local function chase(enemy, heading, v, sprite, dt)
    -- It swims in pulses and weaves, which also keeps a school from folding into one.
    local speed = enemy.speed * (1 + 0.7 * math.sin(5 * enemy.age))
    local weave = 0.7 * math.sin(1.3 * enemy.age)
    common.steer(v, (heading + vec2(-heading.y, heading.x) * weave) * speed, 3, dt)
    sprite.angle = v:angle()
end

local function charge(enemy, heading, v, sprite, dt, period)
    local until_rest = period - enemy.age % period
    sprite.alpha = 1
    if until_rest > 1.1 then
        sprite.angle = heading:angle()
        common.steer(v, vec2(), 5, dt)
    elseif until_rest > 0.65 then
        sprite.alpha = until_rest % 0.12 > 0.06 and 1 or 0.3 -- its aim is fixed: time to dodge
    else
        common.steer(v, vec2(enemy.speed, 0):rotated(sprite.angle), 14, dt)
    end
end

world:system {
    name = "hunt",
    query = { Enemy, ecs.readonly "Position", "Velocity", "Sprite", ecs.optional(Charger), without = { Hatching } },
    each = function(_, enemy, p, v, sprite, charger, dt)
        local heading = (common.diver_position() - p):normalized()
        enemy.age, enemy.dazed = enemy.age + dt, math.max(enemy.dazed - dt, 0)
        if charger then
            charge(enemy, heading, v, sprite, dt, charger.period)
        else
            chase(enemy, heading, v, sprite, dt)
        end
    end,
}

world:observe(Enemy, "add", function(e, enemy)
    if not world:has(e, Charger) then enemy.age = 10 * world:random() end
end)

local function kill(e, enemy)
    local p, color = world:get(e, "Position"), world:get(e, "Sprite").color
    rules.score_kill(p, enemy.points)
    effects.burst(p, color)
    for i = 1, enemy.brood do
        spawn_jelly(p, { Velocity = vec2(240, 0):rotated(2 * math.pi * i / enemy.brood) })
    end
    if world:random() < enemy.points / 50 then spawn_pearl(p) end
    world:destroy(e)
end

-- The anchor and the diver's waves both strike. A slow anchor only shoves.
world:system {
    name = "strike",
    on = "Contact",
    before = { "touch_diver" },
    query = { ecs.readonly "Position", ecs.optional "Anchor", any = { "Anchor", "Wave" } },
    each = function(_, from, anchor, contact)
        local enemy = world:get(contact.other, Enemy)
        if not enemy or enemy.dazed > 0 then return end
        local p = world:get(contact.other, "Position")
        local deadly = not anchor or anchor.deadly
        local shove = deadly and 480 or 200
        world:set(contact.other, "Velocity", (p - from):normalized() * shove)
        if deadly then
            enemy.health, enemy.dazed = enemy.health - 1, 0.3
            effects.shake(4)
            effects.ripple(p, 46, { r = 255, g = 220, b = 150 })
            if enemy.health <= 0 then kill(contact.other, enemy) end
        end
    end,
}
