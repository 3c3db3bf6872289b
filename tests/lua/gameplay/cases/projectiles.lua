-- Rotating guns of a bullet-hell boss fire shots that expire, or leave the arena.
local ARENA, SPEED, RELOAD, LIFETIME = 600, 90, 0.75, 3

return function(world, ecs, n)
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Gun = world:component("Gun", { angle = "f32", spin = "f32", reload = "f32" })
    local Bullet = world:component("Bullet", { vx = "f32", vy = "f32", ttl = "f32", owner = "entity" })
    local stats = world:resource("Stats", { fired = "i32", expired = "i32" })

    local function fire(owner, x, y, angle, ttl)
        world:spawn {
            Position = { x = x, y = y },
            Bullet = { vx = math.cos(angle) * SPEED, vy = math.sin(angle) * SPEED, ttl = ttl, owner = owner },
        }
        stats.fired = stats.fired + 1
    end

    for i = 1, n // 5 do
        local x, y, reload = i * 37 % 1000 - 500, i * 91 % 1000 - 500, i % 45 / 60
        local gun = world:spawn { Position = { x = x, y = y }, Gun = { angle = i, spin = i % 7 - 3, reload = reload } }
        for shot = 0, 3 do
            fire(gun, x, y, i + shot, reload + shot * RELOAD)
        end
    end

    world:system {
        name = "shoot",
        query = { ecs.readonly(Position), Gun },
        each = function(e, p, gun, dt)
            gun.angle = (gun.angle + gun.spin * dt) % (2 * math.pi)
            gun.reload = gun.reload - dt
            if gun.reload > 0 then return end
            gun.reload = gun.reload + RELOAD
            fire(e, p.x, p.y, gun.angle, LIFETIME)
        end,
    }

    world:system {
        name = "fly",
        query = { Position, Bullet },
        each = function(e, p, bullet, dt)
            p.x = p.x + bullet.vx * dt
            p.y = p.y + bullet.vy * dt
            bullet.ttl = bullet.ttl - dt
            if bullet.ttl <= 0 or math.abs(p.x) > ARENA or math.abs(p.y) > ARENA then
                stats.expired = stats.expired + 1
                world:destroy(e)
            end
        end,
    }
end
