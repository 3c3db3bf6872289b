-- The flock, with vectors and searches by place.
local VIEW, PERSONAL, FEAR = 24, 9, 60
local MIN_SPEED, MAX_SPEED = 30, 70
local COHESION, ALIGNMENT, SEPARATION = 0.4, 0.6, 900
local MAX_NEIGHBOURS = 12

return function(world, ecs, n)
    local vec2, readonly = ecs.vec2, ecs.readonly
    local SIZE = math.floor(math.sqrt(n) * 18)
    local Body = world:component("Body", { pos = vec2, vel = vec2 })
    local Boid = world:component("Boid", { accel = vec2, neighbours = "i32", flock = "u8" })
    local Hawk = world:component("Hawk", { turn = "f32" })
    local Threat = world:component("Threat", { radius = "f32", force = "f32" })

    for i = 1, n do
        local vel = vec2(50, 0):rotated(world:random() * 2 * math.pi)
        world:spawn { Body = { pos = vec2(world:random(), world:random()) * SIZE, vel = vel }, Boid = { flock = i % 3 } }
    end
    for i = 1, 4 do
        world:spawn {
            Body = { pos = vec2(i / 5, 0.5) * SIZE, vel = vec2(60, 10 * i) },
            Hawk = { turn = i / 5 },
            Threat = { radius = FEAR, force = 5 },
        }
        world:spawn { Body = { pos = vec2(0.5, i / 5) * SIZE }, Threat = { radius = 20 + 5 * i, force = 9 } }
    end

    local boids = world:query { Body, Boid, at = { Body, "pos" } }

    world:system {
        name = "flock",
        query = { readonly(Body), Boid },
        each = function(e, body, boid)
            local pos, flock = body.pos, boid.flock
            local count, centre, heading, away = 0, vec2(), vec2(), vec2()
            for other, its_body, its_boid in boids:near(pos, VIEW) do
                local offset = its_body.pos - pos
                local d2 = offset:length_squared()
                if d2 < PERSONAL * PERSONAL and d2 > 0 then away = away - offset / d2 end
                if other ~= e and its_boid.flock == flock then
                    count, centre, heading = count + 1, centre + offset, heading + its_body.vel
                    if count == MAX_NEIGHBOURS then break end
                end
            end
            local accel = away * SEPARATION
            if count > 0 then accel = accel + centre / count * COHESION + (heading / count - body.vel) * ALIGNMENT end
            boid.accel, boid.neighbours = accel, count
        end,
    }

    world:system {
        name = "repel",
        query = { readonly(Body), readonly(Threat) },
        each = function(_, from, threat)
            for _, body, boid in boids:near(from.pos, threat.radius) do
                boid.accel = boid.accel + (body.pos - from.pos) * threat.force
            end
        end,
    }

    world:system {
        name = "steer",
        query = { Body, readonly(Boid) },
        each = function(_, body, boid, dt)
            local vel = body.vel + boid.accel * dt
            body.vel = vel:normalized() * math.max(MIN_SPEED, math.min(MAX_SPEED, vel:length()))
        end,
    }

    world:system {
        name = "circle",
        query = { Body, readonly(Hawk) },
        each = function(_, body, hawk, dt) body.vel = body.vel:rotated(hawk.turn * dt) end,
    }

    world:system {
        name = "move",
        query = { Body },
        each = function(_, body, dt)
            local pos = body.pos + body.vel * dt
            body.pos = vec2(pos.x % SIZE, pos.y % SIZE)
        end,
    }

    return function()
        local count, x, speed, seen = 0, 0, 0, 0
        for _, body, boid in boids:iter() do
            count, x, speed, seen = count + 1, x + body.pos.x, speed + body.vel:length(), seen + boid.neighbours
        end
        return { population = count, mean_x = x / count, speed = speed / count, neighbours = seen / count }
    end
end
