-- Jellies drift after the diver, darts take aim and charge, and puffers take two blows and burst into jellies.
local common = require "common"
local ecs = require "ecs"
local effects = require "effects"
local rules = require "round"
local world = ecs.world()

local round = common.round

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
    local x, y
    repeat
        x, y = world:random(50, common.WIDTH - 50), world:random(50, common.HEIGHT - 50)
    until (x - diver.x) ^ 2 + (y - diver.y) ^ 2 > 250 ^ 2
    return x, y
end

world:system {
    name = "spawn_enemies",
    when = function() return round.state == "playing" and round.clock >= round.next_enemy end,
    run = function()
        local progress = math.min(round.clock / rules.SECONDS, 1)
        local x, y = place_away_from(common.diver_position())
        local roll = world:random()
        if progress > 0.3 and roll < 0.17 then
            spawn_puffer(x, y)
        elseif progress > 0.15 and roll < 0.42 then
            spawn_dart(x, y)
        else
            for _ = 1, 2 + math.floor(3.5 * progress) do
                spawn_jelly(x + world:random(-40, 40), y + world:random(-40, 40))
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
        common.steer(v, 0, 0, 3, dt)
        sprite.alpha = 0.5 - 0.4 * hatching.left
        if hatching.left <= 0 then
            sprite.alpha, body.is.enemy = 1, true
            world:remove(e, Hatching)
        end
    end,
}

local function chase(enemy, x, y, v, sprite, dt)
    -- It swims in pulses and weaves, which also keeps a school from folding into one.
    local speed = enemy.speed * (1 + 0.7 * math.sin(5 * enemy.age))
    local weave = 0.7 * math.sin(1.3 * enemy.age)
    common.steer(v, (x - y * weave) * speed, (y + x * weave) * speed, 3, dt)
    sprite.angle = math.atan(v.y, v.x)
end

local function charge(enemy, x, y, v, sprite, dt, period)
    local until_rest = period - enemy.age % period
    sprite.alpha = 1
    if until_rest > 1.1 then
        sprite.angle = math.atan(y, x)
        common.steer(v, 0, 0, 5, dt)
    elseif until_rest > 0.65 then
        sprite.alpha = until_rest % 0.12 > 0.06 and 1 or 0.3 -- its aim is fixed: time to dodge
    else
        common.steer(v, math.cos(sprite.angle) * enemy.speed, math.sin(sprite.angle) * enemy.speed, 14, dt)
    end
end

world:system {
    name = "hunt",
    query = { Enemy, ecs.readonly "Position", "Velocity", "Sprite", ecs.optional(Charger), without = { Hatching } },
    each = function(_, enemy, p, v, sprite, charger, dt)
        local diver = common.diver_position()
        local x, y = common.direction(diver.x - p.x, diver.y - p.y)
        enemy.age, enemy.dazed = enemy.age + dt, math.max(enemy.dazed - dt, 0)
        if charger then
            charge(enemy, x, y, v, sprite, dt, charger.period)
        else
            chase(enemy, x, y, v, sprite, dt)
        end
    end,
}

world:observe(Enemy, "add", function(e, enemy)
    if not world:has(e, Charger) then enemy.age = 10 * world:random() end
end)

local function kill(e, enemy)
    local p, color = world:get(e, "Position"), world:get(e, "Sprite").color
    rules.score_kill(p.x, p.y, enemy.points)
    effects.burst(p.x, p.y, color)
    for i = 1, enemy.brood do
        local angle = 2 * math.pi * i / enemy.brood
        spawn_jelly(p.x, p.y, { Velocity = { x = 240 * math.cos(angle), y = 240 * math.sin(angle) } })
    end
    if world:random() < enemy.points / 50 then spawn_pearl(p.x, p.y) end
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
        local x, y = common.direction(p.x - from.x, p.y - from.y)
        local deadly = not anchor or anchor.deadly
        local shove = deadly and 480 or 200
        world:set(contact.other, "Velocity", { x = x * shove, y = y * shove })
        if deadly then
            enemy.health, enemy.dazed = enemy.health - 1, 0.3
            effects.shake(4)
            effects.ripple(p.x, p.y, 46, { r = 255, g = 220, b = 150 })
            if enemy.health <= 0 then kill(contact.other, enemy) end
        end
    end,
}
