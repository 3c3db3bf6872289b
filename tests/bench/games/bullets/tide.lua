-- Bullet hell: emitters fire rings, spirals, fans and sprays at four weaving ships, and each frame ends in a draw list.
local W, H = 640, 480
local HIT, GRAZE = 6, 22
local TAU = 2 * math.pi
local SPRITES = {
    orb = { id = 1, size = 8 },
    rice = { id = 2, size = 4 },
    knife = { id = 3, size = 6 },
    star = { id = 4, size = 5 },
    spark = { id = 5, size = 2 },
    ship = { id = 6, size = 16 },
}

return function(world, ecs, n)
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
    local Lifetime = world:component("Lifetime", { left = "f32" })
    local Sprite = world:component("Sprite", { name = "string" })
    local Curve = world:component("Curve", { rate = "f32" })
    local Boost = world:component("Boost", { rate = "f32" })
    local Emitter = world:component("Emitter", { pattern = "string", timer = "i32", angle = "f32", prey = "entity" })
    local Ship = world:component("Ship", { phase = "f32", grazes = "i32", hits = "i32" })
    local Bullet, Grazed = world:tag("Bullet"), world:tag("Grazed")
    local Struck = world:event("Struck", { x = "f32", y = "f32" })

    local fired, draw_list = 0, {}

    local function fire(from, angle, speed, sprite)
        fired = fired + 1
        return world:spawn {
            Position = { x = from.x, y = from.y },
            Velocity = { x = math.cos(angle) * speed, y = math.sin(angle) * speed },
            Lifetime = { left = 0.04 + world:random() * 0.07 },
            Sprite = { name = sprite },
            Bullet = true,
        }
    end

    local patterns = {}
    patterns.ring = {
        period = 4,
        fire = function(p, emitter)
            for i = 1, 32 do
                world:add(fire(p, emitter.angle + i * TAU / 32, 260, "orb"), Boost, { rate = 4 })
            end
            emitter.angle = emitter.angle + 0.1
        end,
    }
    patterns.spiral = {
        period = 1,
        fire = function(p, emitter)
            for i = 1, 8 do
                world:add(fire(p, emitter.angle + i * TAU / 8, 380, "rice"), Curve, { rate = 5 })
            end
            emitter.angle = emitter.angle + 0.23
        end,
    }
    patterns.fan = {
        period = 2,
        fire = function(p, emitter)
            local prey = world:get(emitter.prey, Position)
            local aim = math.atan(prey.y - p.y, prey.x - p.x)
            for i = 1, 16 do
                fire(p, aim + (i - 8.5) * 0.12, 520, "knife")
            end
        end,
    }
    patterns.spray = {
        period = 1,
        fire = function(p)
            for _ = 1, 8 do
                fire(p, world:random() * TAU, 250 + world:random() * 250, "star")
            end
        end,
    }

    local ships = {}
    for i = 1, 4 do
        ships[i] = world:spawn { Position = {}, Ship = { phase = i * 1.7 }, Sprite = { name = "ship" } }
    end
    local names = { "ring", "spiral", "fan", "spray" }
    for i = 1, n // 32 do
        world:spawn {
            Position = { x = i * 0.7548777 % 1 * W, y = i * 0.5698403 % 1 * H },
            Emitter = {
                pattern = names[i % 4 + 1],
                timer = i // 4 % 4,
                angle = world:random() * TAU,
                prey = ships[i // 4 % 4 + 1],
            },
        }
    end

    world:system {
        name = "pilot",
        query = { Position, Ship },
        each = function(_, p, ship, dt)
            ship.phase = ship.phase + dt
            p.x, p.y = W * (0.5 + 0.4 * math.sin(ship.phase * 1.3)), H * (0.5 + 0.4 * math.cos(ship.phase * 0.9))
        end,
    }

    world:system {
        name = "emit",
        query = { ecs.readonly(Position), Emitter },
        each = function(_, p, emitter)
            emitter.timer = emitter.timer - 1
            if emitter.timer <= 0 then
                local pattern = patterns[emitter.pattern]
                emitter.timer = pattern.period
                pattern.fire(p, emitter)
            end
        end,
    }

    world:system {
        name = "curve",
        query = { Velocity, ecs.readonly(Curve) },
        each = function(_, v, curve, dt)
            local c, s = math.cos(curve.rate * dt), math.sin(curve.rate * dt)
            v.x, v.y = v.x * c - v.y * s, v.x * s + v.y * c
        end,
    }

    world:system {
        name = "boost",
        query = { Velocity, ecs.readonly(Boost) },
        each = function(_, v, boost, dt)
            v.x, v.y = v.x * (1 + boost.rate * dt), v.y * (1 + boost.rate * dt)
        end,
    }

    world:system {
        name = "move",
        query = { Position, ecs.readonly(Velocity), Lifetime },
        each = function(e, p, v, life, dt)
            p.x, p.y, life.left = p.x + v.x * dt, p.y + v.y * dt, life.left - dt
            if life.left <= 0 or p.x < 0 or p.x > W or p.y < 0 or p.y > H then world:destroy(e) end
        end,
    }

    local targets = {}
    world:system {
        name = "collide",
        query = { ecs.readonly(Position), with = { Bullet } },
        run = function()
            for i, ship in ipairs(ships) do
                local p = world:get(ship, Position)
                targets[i] = { entity = ship, x = p.x, y = p.y }
            end
        end,
        each = function(e, p)
            for _, target in ipairs(targets) do
                local dx, dy = p.x - target.x, p.y - target.y
                local d2 = dx * dx + dy * dy
                if d2 < HIT * HIT then
                    world:send(Struck, { x = p.x, y = p.y }, target.entity)
                    world:destroy(e)
                    return
                elseif d2 < GRAZE * GRAZE and not world:has(e, Grazed) then
                    world:add(e, Grazed)
                    local ship = world:get(target.entity, Ship)
                    ship.grazes = ship.grazes + 1
                end
            end
        end,
    }

    world:system {
        name = "struck",
        on = Struck,
        query = { Ship },
        each = function(_, ship, at)
            ship.hits = ship.hits + 1
            for _ = 1, 2 do
                world:spawn {
                    Position = { x = at.x, y = at.y },
                    Velocity = { x = world:random() * 200 - 100, y = world:random() * 200 - 100 },
                    Lifetime = { left = 0.09 },
                    Sprite = { name = "spark" },
                }
            end
        end,
    }

    world:system {
        name = "draw",
        phase = "render",
        query = { ecs.readonly(Position), ecs.readonly(Sprite), ecs.optional(Lifetime) },
        run = function() draw_list = {} end,
        each = function(_, p, sprite, life)
            local art = SPRITES[sprite.name]
            draw_list[#draw_list + 1] = {
                sprite = art.id,
                x = p.x,
                y = p.y,
                size = art.size,
                alpha = life and math.min(1, life.left * 20) or 1,
            }
        end,
    }

    return function()
        local grazes, hits, ink = 0, 0, 0
        for _, ship in world:query { Ship }:iter() do
            grazes, hits = grazes + ship.grazes, hits + ship.hits
        end
        for _, command in ipairs(draw_list) do
            ink = ink + command.size * command.alpha
        end
        return { fired = fired, draws = #draw_list, ink = ink, grazes = grazes, hits = hits }
    end
end
