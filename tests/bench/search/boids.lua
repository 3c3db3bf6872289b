-- The flock of games/boids, written with searches by place. It has the shape of a game in games/catalog.lua.
local VIEW, PERSONAL, FEAR = 24, 9, 60
local MIN_SPEED, MAX_SPEED = 30, 70
local COHESION, ALIGNMENT, SEPARATION = 0.4, 0.6, 900
local MAX_NEIGHBOURS = 12

local function limit(x, y, lo, hi)
    local speed = math.sqrt(x * x + y * y)
    if speed > hi then return x / speed * hi, y / speed * hi end
    if speed < lo and speed > 0 then return x / speed * lo, y / speed * lo end
    return x, y
end

return function(world, ecs, n)
    local SIZE = math.floor(math.sqrt(n) * 18)
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
    local Boid = world:component("Boid", { ax = "f32", ay = "f32", neighbours = "i32", flock = "u8" })
    local Hawk = world:component("Hawk", { turn = "f32" })
    local Rock = world:component("Rock", { radius = "f32" })

    for i = 1, n do
        local angle = world:random() * 2 * math.pi
        world:spawn {
            Position = { x = world:random() * SIZE, y = world:random() * SIZE },
            Velocity = { x = math.cos(angle) * 50, y = math.sin(angle) * 50 },
            Boid = { flock = i % 3 },
        }
    end
    for i = 1, 4 do
        local at = SIZE * i / 5
        world:spawn { Position = { x = at, y = SIZE / 2 }, Velocity = { x = 60, y = 10 * i }, Hawk = { turn = i / 5 } }
        world:spawn { Position = { x = SIZE / 2, y = at }, Rock = { radius = 20 + 5 * i } }
    end

    local boids = world:query { Position, Velocity, Boid, at = Position }

    world:system {
        name = "flock",
        query = { Position, Velocity, Boid },
        each = function(e, p, v, boid)
            local x, y, flock = p.x, p.y, boid.flock
            local count, px, py, vx, vy, sx, sy = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
            for other, op, ov, ob in boids:near(p, VIEW) do
                local dx, dy = op.x - x, op.y - y
                local d2 = dx * dx + dy * dy
                if d2 < PERSONAL * PERSONAL and d2 > 0 then
                    sx, sy = sx - dx / d2, sy - dy / d2
                end
                if other ~= e and ob.flock == flock then
                    count, px, py, vx, vy = count + 1, px + dx, py + dy, vx + ov.x, vy + ov.y
                    if count == MAX_NEIGHBOURS then break end
                end
            end
            local ax, ay = sx * SEPARATION, sy * SEPARATION
            if count > 0 then
                ax = ax + px / count * COHESION + (vx / count - v.x) * ALIGNMENT
                ay = ay + py / count * COHESION + (vy / count - v.y) * ALIGNMENT
            end
            boid.ax, boid.ay, boid.neighbours = ax, ay, count
        end,
    }

    local function repel(from, radius, force)
        for _, p, _, boid in boids:near(from, radius) do
            boid.ax, boid.ay = boid.ax + (p.x - from.x) * force, boid.ay + (p.y - from.y) * force
        end
    end
    world:system { name = "scare", query = { Position, with = { Hawk } }, each = function(_, p) repel(p, FEAR, 5) end }
    world:system { name = "block", query = { Position, Rock }, each = function(_, p, r) repel(p, r.radius, 9) end }

    world:system {
        name = "steer",
        query = { Velocity, ecs.readonly(Boid) },
        each = function(_, v, boid, dt)
            v.x, v.y = limit(v.x + boid.ax * dt, v.y + boid.ay * dt, MIN_SPEED, MAX_SPEED)
        end,
    }
    world:system {
        name = "circle",
        query = { Velocity, ecs.readonly(Hawk) },
        each = function(_, v, hawk, dt)
            local c, s = math.cos(hawk.turn * dt), math.sin(hawk.turn * dt)
            v.x, v.y = v.x * c - v.y * s, v.x * s + v.y * c
        end,
    }
    world:system {
        name = "move",
        query = { Position, ecs.readonly(Velocity) },
        each = function(_, p, v, dt)
            p.x, p.y = (p.x + v.x * dt) % SIZE, (p.y + v.y * dt) % SIZE
        end,
    }

    return function()
        local count, x, speed, seen = 0, 0, 0, 0
        for _, p, v, boid in boids:iter() do
            count, x, seen = count + 1, x + p.x, seen + boid.neighbours
            speed = speed + math.sqrt(v.x * v.x + v.y * v.y)
        end
        return { population = count, mean_x = x / count, speed = speed / count, neighbours = seen / count }
    end
end
