-- The waves, with vectors, searches by place, and timers for all that fades or expires.
local RADIUS, BULLET_SPEED, MAGNET = 6, 300, 150
local BAT, ZOMBIE, BRUTE =
    { hp = 10, speed = 45, worth = 1 }, { hp = 20, speed = 25, worth = 2 }, { hp = 40, speed = 15, worth = 5 }
local WAVE = { BAT, BAT, ZOMBIE, BAT, ZOMBIE, BRUTE }

return function(world, ecs, n)
    local vec2, readonly = ecs.vec2, ecs.readonly
    local ARENA = math.sqrt(n) * 11
    local Body = world:component("Body", { pos = vec2, vel = vec2 })
    local Enemy = world:component("Enemy", { hp = "f32", speed = "f32", worth = "i32" })
    local Bullet = world:component("Bullet", { damage = { "f32", default = 10 } })
    local Gem = world:component("Gem", { worth = "i32" })
    local Flash = world:tag "Flash"
    local Damage = world:event("Damage", { amount = "f32" })
    local player = world:resource("Player", { pos = vec2, xp = "i32", aim = "f32", hurt = "f32" })
    local stats = world:resource("Stats", { kills = "i32", fired = "i32", hits = "i32", spawned = "i32" })

    local enemies = world:query { readonly(Body), with = { Enemy }, at = { Body, "pos" } }

    local function spawn_enemy(distance)
        stats.spawned = stats.spawned + 1
        world:spawn {
            Body = { pos = vec2(distance, 0):rotated(world:random() * 2 * math.pi) },
            Enemy = WAVE[stats.spawned % #WAVE + 1],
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
        run = function()
            player.pos = vec2(80, 0):rotated(world:time() * 0.5)
            for _ = 1, math.max(1, n // 200) do
                player.aim, stats.fired = (player.aim + 2.399963) % (2 * math.pi), stats.fired + 1
                local vel = vec2(BULLET_SPEED, 0):rotated(player.aim)
                world:destroy_after(2, world:spawn { Body = { pos = player.pos, vel = vel }, Bullet = {} })
            end
        end,
    }

    world:system {
        name = "chase",
        query = { Body, readonly(Enemy) },
        each = function(_, body, enemy, dt)
            local ahead = player.pos - body.pos
            body.vel = ahead:normalized() * enemy.speed
            if ahead:length() < 2 * RADIUS then player.hurt = player.hurt + dt end
        end,
    }

    world:system {
        name = "separate",
        query = { Body, with = { Enemy } },
        each = function(_, body)
            local pos, vel = body.pos, body.vel
            for _, other in enemies:near(pos, 2 * RADIUS) do
                local away = pos - other.pos
                local distance = away:length()
                if distance > 0 then vel = vel + away * ((2 * RADIUS - distance) / distance * 8) end
            end
            body.vel = vel
        end,
    }

    world:system {
        name = "collide",
        query = { readonly(Body), readonly(Bullet) },
        each = function(e, body, bullet)
            local target = enemies:nearest(body.pos, RADIUS)
            if not target then return end
            world:send(Damage, { amount = bullet.damage }, target)
            world:destroy(e)
        end,
    }

    world:system {
        name = "damage",
        on = Damage,
        query = { readonly(Body), Enemy },
        each = function(e, body, enemy, damage)
            stats.hits, enemy.hp = stats.hits + 1, enemy.hp - damage.amount
            if enemy.hp > 0 then
                world:add(e, Flash)
                world:remove_after(0.15, e, Flash)
            else
                stats.kills = stats.kills + 1
                world:destroy_after(3, world:spawn { Body = { pos = body.pos }, Gem = { worth = enemy.worth } })
                world:destroy(e)
            end
        end,
    }

    world:system {
        name = "collect",
        query = { Body, readonly(Gem) },
        each = function(e, body, gem)
            local ahead = player.pos - body.pos
            local distance = ahead:length()
            if distance < 10 then
                player.xp = player.xp + gem.worth
                world:destroy(e)
            else
                body.vel = ahead * (distance < MAGNET and 200 / distance or 0)
            end
        end,
    }

    world:system {
        name = "move",
        query = { Body },
        each = function(_, body, dt) body.pos = body.pos + body.vel * dt end,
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
