-- A tower holds out against waves of enemies. It plays itself:
--
--   tide run samples/waves/game.lua --watch
local balance = require "balance"
local ecs = require "ecs"
local world = ecs.world()

local Kind = world:enum("Kind", { "runner", "brute" })
local Status = world:enum("Status", { "playing", "won", "lost" })

local Position = world:component("Position", { x = "f32", y = "f32" })
local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
local Health = world:component("Health", { hp = "i32" })
local Enemy = world:component("Enemy", { kind = Kind })
local Tower = world:component("Tower", { cooldown = "f32" })
local Shot = world:component("Shot", { target = "entity" })
local Damage = world:event("Damage", { amount = "i32" })

local game = world:resource("Game", { status = Status, wave = "i32", next_wave = "f32", score = "i32", kills = "i32" })

local enemies = world:query { Position, with = { Enemy } }

local function playing() return game.status == "playing" end

---@param a Position
---@param b Position
local function distance(a, b) return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2) end

---Points `v` from one place at another.
---@param v Velocity
---@param from Position
---@param to Position
---@param speed number
local function aim(v, from, to, speed)
    local scale = speed / math.max(distance(from, to), 0.001)
    v.x, v.y = (to.x - from.x) * scale, (to.y - from.y) * scale
end

---@param status Status
local function finish(status)
    game.status = status
    print(("The tower %s in wave %d: %d kills, score %d."):format(status, game.wave, game.kills, game.score))
end

world:system {
    name = "build",
    phase = "startup",
    run = function()
        world:set_name(world:spawn { Position = {}, Tower = {}, Health = { hp = balance.tower_health } }, "tower")
    end,
}

local function send_wave()
    game.wave, game.next_wave = game.wave + 1, balance.seconds_between_waves
    local count = 4 + 3 * game.wave
    for i = 1, count do
        local kind = i % 4 == 0 and "brute" or "runner"
        local angle, radius = world:random() * 2 * math.pi, balance.arena_radius * (1 + world:random() / 2)
        world:spawn {
            Position = { x = radius * math.cos(angle), y = radius * math.sin(angle) },
            Velocity = {},
            Health = { hp = balance.enemies[kind].health },
            Enemy = { kind = kind },
        }
    end
    print(("Wave %d: %d enemies."):format(game.wave, count))
end

world:system {
    name = "waves",
    phase = "pre_update",
    when = playing,
    run = function(dt)
        if enemies:count() > 0 then return end
        if game.wave >= balance.waves then return finish "won" end
        game.next_wave = game.next_wave - dt
        if game.next_wave <= 0 then send_wave() end
    end,
}

world:system {
    name = "charge",
    when = playing,
    query = { ecs.readonly(Enemy), ecs.readonly(Position), Velocity },
    each = function(e, enemy, p, v)
        local stats, range = balance.enemies[enemy.kind], math.sqrt(p.x * p.x + p.y * p.y)
        if range < 1 then
            world:send(Damage, { amount = stats.damage }, world:find "tower")
            world:destroy(e)
        else
            v.x, v.y = -p.x / range * stats.speed, -p.y / range * stats.speed
        end
    end,
}

---@param from Position
---@return ecs.Entity?
local function nearest_enemy(from)
    local nearest, least = nil, balance.range
    for e, p in enemies:iter() do
        local range = distance(from, p)
        if range < least then
            nearest, least = e, range
        end
    end
    return nearest
end

world:system {
    name = "shoot",
    when = playing,
    query = { Tower, ecs.readonly(Position) },
    each = function(_, tower, p, dt)
        tower.cooldown = math.max(0, tower.cooldown - dt)
        local target = tower.cooldown == 0 and nearest_enemy(p)
        if not target then return end
        tower.cooldown = balance.reload_seconds
        world:spawn { Position = p, Velocity = {}, [Shot] = { target = target } }
    end,
}

world:system {
    name = "home",
    when = playing,
    query = { ecs.readonly(Shot), ecs.readonly(Position), Velocity },
    each = function(e, shot, p, v, dt)
        local goal = world:get(shot.target, Position)
        if not goal then
            world:destroy(e)
        elseif distance(p, goal) <= balance.shot_speed * dt + 0.25 then
            world:send(Damage, { amount = balance.shot_damage }, shot.target)
            world:destroy(e)
        else
            aim(v, p, goal, balance.shot_speed)
        end
    end,
}

world:system {
    name = "move",
    after = { "charge", "home" },
    when = playing,
    query = { Position, ecs.readonly(Velocity) },
    each = function(_, p, v, dt)
        p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
    end,
}

world:system {
    name = "hurt",
    phase = "post_update",
    on = Damage,
    query = { Health },
    each = function(e, health, damage)
        health.hp = health.hp - damage.amount
        if health.hp <= 0 then world:destroy(e) end
    end,
}

-- Only an enemy that was shot down scores, not one that reached the tower.
world:observe(Enemy, "remove", function(e, enemy)
    if world:get(e, Health).hp > 0 then return end
    game.kills, game.score = game.kills + 1, game.score + balance.enemies[enemy.kind].points
end)

world:observe(Tower, "remove", function() finish "lost" end)
