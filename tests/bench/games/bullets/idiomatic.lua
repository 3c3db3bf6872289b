-- Bullet hell, with vectors, a relation from each emitter to its prey, and the draw list in a resource.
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
    local math, vec2, readonly = ecs.math, ecs.vec2, ecs.readonly
    local Pattern = world:enum("Pattern", { "ring", "spiral", "fan", "spray" })
    local Body = world:component("Body", { pos = vec2, vel = vec2 })
    local Sprite = world:component("Sprite", { id = "u8", size = "u8" })
    local Shot =
        world:component("Shot", { left = "f32", curve = "f32", boost = "f32", harmful = "bool", grazed = "bool" })
    local Emitter = world:component("Emitter", { pattern = Pattern, timer = "i32", angle = "f32" })
    local Ship = world:component("Ship", { phase = "f32", grazes = "i32", hits = "i32" })
    local Hunts = world:relation("Hunts", {}, { exclusive = true })
    local Draw = world:struct("Draw", { sprite = "u8", pos = vec2, size = "u8", alpha = "f32" })
    local screen = world:resource("Screen", { draws = { ecs.list(Draw), transient = true } })
    local game = world:resource("Game", { ships = ecs.list "entity", fired = "i32" })

    local function fire(from, angle, speed, sprite, curve, boost)
        game.fired = game.fired + 1
        world:spawn {
            Body = { pos = from, vel = vec2(speed, 0):rotated(angle) },
            Sprite = { id = sprite.id, size = sprite.size },
            Shot = { left = 0.04 + world:random() * 0.07, curve = curve or 0, boost = boost or 0, harmful = true },
        }
    end

    local patterns = {}
    function patterns.ring(pos, emitter)
        for i = 1, 32 do
            fire(pos, emitter.angle + i * TAU / 32, 260, SPRITES.orb, 0, 4)
        end
        emitter.angle, emitter.timer = emitter.angle + 0.1, 4
    end
    function patterns.spiral(pos, emitter)
        for i = 1, 8 do
            fire(pos, emitter.angle + i * TAU / 8, 380, SPRITES.rice, 5)
        end
        emitter.angle, emitter.timer = emitter.angle + 0.23, 1
    end
    function patterns.fan(pos, emitter, prey)
        local aim = (prey.pos - pos):angle()
        for i = 1, 16 do
            fire(pos, aim + (i - 8.5) * 0.12, 520, SPRITES.knife)
        end
        emitter.timer = 2
    end
    function patterns.spray(pos, emitter)
        for _ = 1, 8 do
            fire(pos, world:random() * TAU, 250 + world:random() * 250, SPRITES.star)
        end
        emitter.timer = 1
    end

    for i = 1, 4 do
        game.ships[i] = world:spawn { Body = {}, Ship = { phase = i * 1.7 }, Sprite = SPRITES.ship }
    end
    for i = 1, n // 32 do
        world:spawn {
            Body = { pos = vec2(i * 0.7548777 % 1 * W, i * 0.5698403 % 1 * H) },
            Emitter = { pattern = i % 4, timer = i // 4 % 4, angle = world:random() * TAU },
            [Hunts] = game.ships[i // 4 % 4 + 1],
        }
    end

    world:system {
        name = "pilot",
        query = { Body, Ship },
        each = function(_, body, ship, dt)
            ship.phase = ship.phase + dt
            body.pos = vec2(W * (0.5 + 0.4 * math.sin(ship.phase * 1.3)), H * (0.5 + 0.4 * math.cos(ship.phase * 0.9)))
        end,
    }

    world:system {
        name = "emit",
        query = { readonly(Body), Emitter, readonly(ecs.via(Hunts, Body)) },
        each = function(_, body, emitter, prey)
            emitter.timer = emitter.timer - 1
            if emitter.timer <= 0 then patterns[emitter.pattern](body.pos, emitter, prey) end
        end,
    }

    world:system {
        name = "fly",
        query = { Body, Shot },
        each = function(_, body, shot, dt)
            body.vel = body.vel:rotated(shot.curve * dt) * (1 + shot.boost * dt)
            local pos = body.pos + body.vel * dt
            local outside = pos.x < 0 or pos.x > W or pos.y < 0 or pos.y > H
            body.pos, shot.left = pos, outside and 0 or shot.left - dt
        end,
    }

    world:system {
        name = "expire",
        query = { readonly(Shot) },
        each = function(e, shot)
            if shot.left <= 0 then world:destroy(e) end
        end,
    }

    world:system {
        name = "collide",
        query = { readonly(Body), Shot },
        each = function(e, body, shot)
            if not shot.harmful then return end
            for _, target in ipairs(game.ships) do
                local at, ship = world:get(target, Body, Ship)
                local d2 = (body.pos - at.pos):length_squared()
                if d2 < HIT * HIT then
                    ship.hits = ship.hits + 1
                    for _ = 1, 2 do
                        world:spawn {
                            Body = { pos = body.pos, vel = vec2(world:random() - 0.5, world:random() - 0.5) * 200 },
                            Sprite = SPRITES.spark,
                            Shot = { left = 0.09 },
                        }
                    end
                    return world:destroy(e)
                elseif d2 < GRAZE * GRAZE and not shot.grazed then
                    shot.grazed, ship.grazes = true, ship.grazes + 1
                end
            end
        end,
    }

    world:system {
        name = "draw",
        phase = "render",
        query = { readonly(Body), readonly(Sprite), ecs.optional(readonly(Shot)) },
        run = function() screen.draws:clear() end,
        each = function(_, body, sprite, shot)
            local alpha = shot and math.min(1, shot.left * 20) or 1
            screen.draws:push { sprite = sprite.id, pos = body.pos, size = sprite.size, alpha = alpha }
        end,
    }

    return function()
        local grazes, hits, ink = 0, 0, 0
        for _, ship in world:query { Ship }:iter() do
            grazes, hits = grazes + ship.grazes, hits + ship.hits
        end
        for _, draw in ipairs(screen.draws) do
            ink = ink + draw.size * draw.alpha
        end
        return { fired = game.fired, draws = #screen.draws, ink = ink, grazes = grazes, hits = hits }
    end
end
