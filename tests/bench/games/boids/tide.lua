-- Flocking: separation, alignment and cohesion over a uniform grid, with hawks to flee and rocks to avoid.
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
    local COLS = SIZE // VIEW + 1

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
        world:spawn {
            Position = { x = SIZE * i / 5, y = SIZE / 2 },
            Velocity = { x = 60, y = 10 * i },
            Hawk = { turn = i / 5 },
        }
        world:spawn { Position = { x = SIZE / 2, y = SIZE * i / 5 }, Rock = { radius = 20 + 5 * i } }
    end

    local grid = {}
    local hawks = world:query { Position, with = { Hawk } }
    local rocks = world:query { Position, Rock }

    world:system {
        name = "index",
        query = { ecs.readonly(Position), with = { Boid } },
        run = function() grid = {} end,
        each = function(e, p)
            local key = math.floor(p.y / VIEW) * COLS + math.floor(p.x / VIEW)
            local cell = grid[key]
            if not cell then
                cell = {}
                grid[key] = cell
            end
            cell[#cell + 1] = e
        end,
    }

    world:system {
        name = "flock",
        query = { ecs.readonly(Position), ecs.readonly(Velocity), Boid },
        each = function(e, p, v, boid)
            local x, y = p.x, p.y
            local cx, cy = math.floor(x / VIEW), math.floor(y / VIEW)
            local count, px, py, vx, vy, sx, sy = 0, 0, 0, 0, 0, 0, 0
            for gy = cy - 1, cy + 1 do
                for gx = cx - 1, cx + 1 do
                    local cell = grid[gy * COLS + gx]
                    if cell then
                        for _, other in ipairs(cell) do
                            if other ~= e and count < MAX_NEIGHBOURS then
                                local op = world:get(other, Position)
                                local dx, dy = op.x - x, op.y - y
                                local d2 = dx * dx + dy * dy
                                if d2 < VIEW * VIEW then
                                    if d2 < PERSONAL * PERSONAL and d2 > 0 then
                                        sx, sy = sx - dx / d2, sy - dy / d2
                                    end
                                    if world:get(other, Boid).flock == boid.flock then
                                        local ov = world:get(other, Velocity)
                                        count = count + 1
                                        px, py, vx, vy = px + dx, py + dy, vx + ov.x, vy + ov.y
                                    end
                                end
                            end
                        end
                    end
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

    world:system {
        name = "avoid",
        query = { ecs.readonly(Position), Boid },
        each = function(_, p, boid)
            for _, hawk in hawks:iter() do
                local dx, dy = p.x - hawk.x, p.y - hawk.y
                if dx * dx + dy * dy < FEAR * FEAR then
                    boid.ax, boid.ay = boid.ax + dx * 5, boid.ay + dy * 5
                end
            end
            for _, at, rock in rocks:iter() do
                local dx, dy = p.x - at.x, p.y - at.y
                if dx * dx + dy * dy < rock.radius * rock.radius then
                    boid.ax, boid.ay = boid.ax + dx * 9, boid.ay + dy * 9
                end
            end
        end,
    }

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
        for _, p, v, boid in world:query { Position, Velocity, Boid }:iter() do
            count, x, seen = count + 1, x + p.x, seen + boid.neighbours
            speed = speed + math.sqrt(v.x * v.x + v.y * v.y)
        end
        return { population = count, mean_x = x / count, speed = speed / count, neighbours = seen / count }
    end
end
