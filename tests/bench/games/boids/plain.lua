local VIEW, PERSONAL, FEAR = 24, 9, 60
local MIN_SPEED, MAX_SPEED = 30, 70
local COHESION, ALIGNMENT, SEPARATION = 0.4, 0.6, 900
local MAX_NEIGHBOURS = 12
local floor, sqrt, random = math.floor, math.sqrt, math.random
local function limit(x, y, lo, hi)
    local speed = sqrt(x * x + y * y)
    if speed > hi then return x / speed * hi, y / speed * hi end
    if speed < lo and speed > 0 then return x / speed * lo, y / speed * lo end
    return x, y
end
return function(n)
    math.randomseed(1)
    local SIZE = floor(sqrt(n) * 18)
    local COLS = floor(SIZE / VIEW) + 1
    local boids, hawks, rocks = {}, {}, {}
    for i = 1, n do
        local a = random() * 2 * math.pi
        boids[i] = {
            x = random() * SIZE,
            y = random() * SIZE,
            vx = math.cos(a) * 50,
            vy = math.sin(a) * 50,
            ax = 0,
            ay = 0,
            neighbours = 0,
            flock = i % 3,
        }
    end
    for i = 1, 4 do
        hawks[i] = { x = SIZE * i / 5, y = SIZE / 2, vx = 60, vy = 10 * i, turn = i / 5 }
        rocks[i] = { x = SIZE / 2, y = SIZE * i / 5, radius = 20 + 5 * i }
    end
    local function step(dt)
        local grid = {}
        for i = 1, n do
            local b = boids[i]
            local key = floor(b.y / VIEW) * COLS + floor(b.x / VIEW)
            local cell = grid[key]
            if not cell then
                cell = {}
                grid[key] = cell
            end
            cell[#cell + 1] = b
        end
        for i = 1, n do
            local b = boids[i]
            local x, y = b.x, b.y
            local cx, cy = floor(x / VIEW), floor(y / VIEW)
            local count, px, py, vx, vy, sx, sy = 0, 0, 0, 0, 0, 0, 0
            for gy = cy - 1, cy + 1 do
                for gx = cx - 1, cx + 1 do
                    local cell = grid[gy * COLS + gx]
                    if cell then
                        for k = 1, #cell do
                            local o = cell[k]
                            if o ~= b and count < MAX_NEIGHBOURS then
                                local dx, dy = o.x - x, o.y - y
                                local d2 = dx * dx + dy * dy
                                if d2 < VIEW * VIEW then
                                    if d2 < PERSONAL * PERSONAL and d2 > 0 then
                                        sx, sy = sx - dx / d2, sy - dy / d2
                                    end
                                    if o.flock == b.flock then
                                        count = count + 1
                                        px, py, vx, vy = px + dx, py + dy, vx + o.vx, vy + o.vy
                                    end
                                end
                            end
                        end
                    end
                end
            end
            local ax, ay = sx * SEPARATION, sy * SEPARATION
            if count > 0 then
                ax = ax + px / count * COHESION + (vx / count - b.vx) * ALIGNMENT
                ay = ay + py / count * COHESION + (vy / count - b.vy) * ALIGNMENT
            end
            b.ax, b.ay, b.neighbours = ax, ay, count
        end
        for i = 1, n do
            local b = boids[i]
            for k = 1, #hawks do
                local dx, dy = b.x - hawks[k].x, b.y - hawks[k].y
                if dx * dx + dy * dy < FEAR * FEAR then
                    b.ax, b.ay = b.ax + dx * 5, b.ay + dy * 5
                end
            end
            for k = 1, #rocks do
                local r = rocks[k]
                local dx, dy = b.x - r.x, b.y - r.y
                if dx * dx + dy * dy < r.radius * r.radius then
                    b.ax, b.ay = b.ax + dx * 9, b.ay + dy * 9
                end
            end
            b.vx, b.vy = limit(b.vx + b.ax * dt, b.vy + b.ay * dt, MIN_SPEED, MAX_SPEED)
            b.x, b.y = (b.x + b.vx * dt) % SIZE, (b.y + b.vy * dt) % SIZE
        end
        for _, h in ipairs(hawks) do
            local c, s = math.cos(h.turn * dt), math.sin(h.turn * dt)
            h.vx, h.vy = h.vx * c - h.vy * s, h.vx * s + h.vy * c
            h.x, h.y = (h.x + h.vx * dt) % SIZE, (h.y + h.vy * dt) % SIZE
        end
    end
    return step,
        function()
            local x, speed, seen = 0, 0, 0
            for _, b in ipairs(boids) do
                x, seen, speed = x + b.x, seen + b.neighbours, speed + sqrt(b.vx * b.vx + b.vy * b.vy)
            end
            return { population = n, mean_x = x / n, speed = speed / n, neighbours = seen / n }
        end
end
