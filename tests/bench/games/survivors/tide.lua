-- Waves chase the player, who sprays bullets. Hits send Damage events; the dead drop gems, which the player collects.
local CELL, RADIUS, BULLET_SPEED, MAGNET = 16, 6, 300, 150
local KINDS = {
    bat = { hp = 10, speed = 45, worth = 1 },
    zombie = { hp = 20, speed = 25, worth = 2 },
    brute = { hp = 40, speed = 15, worth = 5 },
}
local WAVE = { "bat", "bat", "zombie", "bat", "zombie", "brute" }

local function key(cx, cy) return (cx + 1000) * 4096 + cy + 1000 end

return function(world, ecs, n)
    local ARENA = math.sqrt(n) * 11
    local Kind = world:enum("Kind", { "bat", "zombie", "brute" })
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
    local Health = world:component("Health", { hp = "f32" })
    local Enemy = world:component("Enemy", { kind = Kind })
    local Player = world:component("Player", { xp = "i32", aim = "f32", hurt = "f32" })
    local Bullet = world:component("Bullet", { damage = { "f32", default = 10 } })
    local Lifetime = world:component("Lifetime", { left = "f32" })
    local Gem = world:component("Gem", { worth = "i32" })
    local Flash = world:component("Flash", { left = { "f32", default = 0.15 } })
    local Damage = world:event("Damage", { amount = "f32" })
    local stats = world:resource("Stats", { kills = "i32", fired = "i32", hits = "i32", spawned = "i32" })

    local player = world:spawn { Position = {}, Player = {} }
    local enemies = world:query { Position, with = { Enemy } }

    local function spawn_enemy(distance)
        stats.spawned = stats.spawned + 1
        local kind, angle = WAVE[stats.spawned % #WAVE + 1], world:random() * 2 * math.pi
        world:spawn {
            Position = { x = math.cos(angle) * distance, y = math.sin(angle) * distance },
            Velocity = {},
            Health = { hp = KINDS[kind].hp },
            Enemy = { kind = kind },
        }
    end
    for _ = 1, n do
        spawn_enemy(ARENA * math.sqrt(world:random()))
    end

    world:system {
        name = "waves",
        every = 0.25,
        run = function()
            for _ = enemies:count() + 1, n do
                spawn_enemy(ARENA)
            end
        end,
    }

    world:system {
        name = "player",
        query = { Position, Player },
        each = function(_, p, me, dt)
            p.x, p.y = math.cos(world:time() * 0.5) * 80, math.sin(world:time() * 0.5) * 80
            for _ = 1, math.max(1, n // 200) do
                me.aim = (me.aim + 2.399963) % (2 * math.pi)
                world:spawn {
                    Position = p,
                    Bullet = {},
                    Lifetime = { left = 2 },
                    Velocity = { x = math.cos(me.aim) * BULLET_SPEED, y = math.sin(me.aim) * BULLET_SPEED },
                }
                stats.fired = stats.fired + 1
            end
        end,
    }

    world:system {
        name = "chase",
        query = { ecs.readonly(Position), Velocity, ecs.readonly(Enemy) },
        each = function(_, p, v, enemy, dt)
            local target = world:get(player, Position)
            local dx, dy = target.x - p.x, target.y - p.y
            local distance = math.sqrt(dx * dx + dy * dy) + 1e-6
            local speed = KINDS[enemy.kind].speed
            v.x, v.y = dx / distance * speed, dy / distance * speed
            if distance < 2 * RADIUS then
                local me = world:get(player, Player)
                me.hurt = me.hurt + dt
            end
        end,
    }

    local grid = {}
    local function near(x, y, visit)
        local cx, cy = math.floor(x / CELL), math.floor(y / CELL)
        for gx = cx - 1, cx + 1 do
            for gy = cy - 1, cy + 1 do
                local cell = grid[key(gx, gy)]
                if cell then
                    for i = 1, #cell do
                        if visit(cell[i]) then return end
                    end
                end
            end
        end
    end

    world:system {
        name = "index",
        query = enemies,
        run = function() grid = {} end,
        each = function(e, p)
            local k = key(math.floor(p.x / CELL), math.floor(p.y / CELL))
            grid[k] = grid[k] or {}
            table.insert(grid[k], e)
        end,
    }

    world:system {
        name = "separate",
        query = { ecs.readonly(Position), Velocity, with = { Enemy } },
        each = function(e, p, v)
            near(p.x, p.y, function(other)
                if other == e then return end
                local o = world:get(other, Position)
                local dx, dy = p.x - o.x, p.y - o.y
                local d2 = dx * dx + dy * dy
                if d2 < 4 * RADIUS * RADIUS and d2 > 0 then
                    local d = math.sqrt(d2)
                    local push = (2 * RADIUS - d) / d * 8
                    v.x, v.y = v.x + dx * push, v.y + dy * push
                end
            end)
        end,
    }

    world:system {
        name = "collide",
        query = { ecs.readonly(Position), Bullet },
        each = function(e, p, bullet)
            near(p.x, p.y, function(other)
                local o = world:get(other, Position)
                if (p.x - o.x) ^ 2 + (p.y - o.y) ^ 2 < RADIUS * RADIUS then
                    world:send(Damage, { amount = bullet.damage }, other)
                    world:destroy(e)
                    return true
                end
            end)
        end,
    }

    world:system {
        name = "damage",
        on = Damage,
        query = { Health, Position, Enemy },
        each = function(e, health, p, enemy, damage)
            stats.hits = stats.hits + 1
            health.hp = health.hp - damage.amount
            if health.hp > 0 then return world:set(e, Flash) end
            stats.kills = stats.kills + 1
            world:spawn { Position = p, Gem = { worth = KINDS[enemy.kind].worth }, Lifetime = { left = 3 } }
            world:destroy(e)
        end,
    }

    world:system {
        name = "move",
        query = { Position, ecs.readonly(Velocity) },
        each = function(_, p, v, dt)
            p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
        end,
    }

    world:system {
        name = "collect",
        query = { Position, Gem },
        each = function(e, p, gem, dt)
            local target = world:get(player, Position)
            local dx, dy = target.x - p.x, target.y - p.y
            local distance = math.sqrt(dx * dx + dy * dy)
            if distance < 10 then
                local me = world:get(player, Player)
                me.xp = me.xp + gem.worth
                world:destroy(e)
            elseif distance < MAGNET then
                p.x, p.y = p.x + dx / distance * 200 * dt, p.y + dy / distance * 200 * dt
            end
        end,
    }

    world:system {
        name = "fade",
        query = { Flash },
        each = function(e, flash, dt)
            flash.left = flash.left - dt
            if flash.left <= 0 then world:remove(e, Flash) end
        end,
    }

    world:system {
        name = "expire",
        query = { Lifetime },
        each = function(e, life, dt)
            life.left = life.left - dt
            if life.left <= 0 then world:destroy(e) end
        end,
    }

    return function()
        return {
            enemies = enemies:count(),
            bullets = world:query { Bullet }:count(),
            kills = stats.kills,
            hits = stats.hits,
            fired = stats.fired,
        }
    end
end
