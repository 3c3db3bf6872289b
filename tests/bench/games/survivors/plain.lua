local CELL, RADIUS, BULLET_SPEED, MAGNET = 16, 6, 300, 150
local bat, zombie, brute =
    { hp = 10, speed = 45, worth = 1 }, { hp = 20, speed = 25, worth = 2 }, { hp = 40, speed = 15, worth = 5 }
local WAVE = { bat, bat, zombie, bat, zombie, brute }
local floor, sqrt, random, cos, sin = math.floor, math.sqrt, math.random, math.cos, math.sin
local function key(cx, cy) return (cx + 1000) * 4096 + cy + 1000 end
local function sweep(list)
    local i, n = 1, #list
    while i <= n do
        if list[i].dead then
            list[i] = list[n]
            list[n] = nil
            n = n - 1
        else
            i = i + 1
        end
    end
end
return function(n)
    math.randomseed(1)
    local ARENA = sqrt(n) * 11
    local enemies, bullets, gems = {}, {}, {}
    local player = { x = 0, y = 0, xp = 0, aim = 0, hurt = 0 }
    local kills, fired, hits, spawned, time, frame = 0, 0, 0, 0, 0, 0
    local function spawn_enemy(d)
        spawned = spawned + 1
        local kind, a = WAVE[spawned % #WAVE + 1], random() * 2 * math.pi
        enemies[#enemies + 1] =
            { x = cos(a) * d, y = sin(a) * d, vx = 0, vy = 0, hp = kind.hp, kind = kind, flash = 0, dead = false }
    end
    for _ = 1, n do
        spawn_enemy(ARENA * sqrt(random()))
    end
    local grid
    local function near(x, y, visit, self)
        local cx, cy = floor(x / CELL), floor(y / CELL)
        for gx = cx - 1, cx + 1 do
            for gy = cy - 1, cy + 1 do
                local cell = grid[key(gx, gy)]
                if cell then
                    for i = 1, #cell do
                        if visit(self, cell[i]) then return end
                    end
                end
            end
        end
    end
    local events
    local function separate(e, o)
        if o == e then return end
        local dx, dy = e.x - o.x, e.y - o.y
        local d2 = dx * dx + dy * dy
        if d2 < 4 * RADIUS * RADIUS and d2 > 0 then
            local d = sqrt(d2)
            local push = (2 * RADIUS - d) / d * 8
            e.vx, e.vy = e.vx + dx * push, e.vy + dy * push
        end
    end
    local function collide(b, o)
        if (b.x - o.x) ^ 2 + (b.y - o.y) ^ 2 < RADIUS * RADIUS then
            events[#events + 1] = { target = o, amount = b.damage }
            b.dead = true
            return true
        end
    end
    local function step(dt)
        time, frame = time + dt, frame + 1
        if frame % 15 == 0 then
            for _ = #enemies + 1, n do
                spawn_enemy(ARENA)
            end
        end
        player.x, player.y = cos(time * 0.5) * 80, sin(time * 0.5) * 80
        for _ = 1, math.max(1, floor(n / 200)) do
            player.aim = (player.aim + 2.399963) % (2 * math.pi)
            bullets[#bullets + 1] = {
                x = player.x,
                y = player.y,
                vx = cos(player.aim) * BULLET_SPEED,
                vy = sin(player.aim) * BULLET_SPEED,
                damage = 10,
                left = 2,
                dead = false,
            }
            fired = fired + 1
        end
        grid, events = {}, {}
        for i = 1, #enemies do
            local e = enemies[i]
            local dx, dy = player.x - e.x, player.y - e.y
            local d = sqrt(dx * dx + dy * dy) + 1e-6
            e.vx, e.vy = dx / d * e.kind.speed, dy / d * e.kind.speed
            if d < 2 * RADIUS then player.hurt = player.hurt + dt end
            local k = key(floor(e.x / CELL), floor(e.y / CELL))
            local cell = grid[k]
            if not cell then
                cell = {}
                grid[k] = cell
            end
            cell[#cell + 1] = e
        end
        for i = 1, #enemies do
            local e = enemies[i]
            near(e.x, e.y, separate, e)
        end
        for i = 1, #bullets do
            local b = bullets[i]
            near(b.x, b.y, collide, b)
        end
        for _, ev in ipairs(events) do
            local e = ev.target
            if not e.dead then
                hits, e.hp = hits + 1, e.hp - ev.amount
                if e.hp > 0 then
                    e.flash = 0.15
                else
                    kills, e.dead = kills + 1, true
                    gems[#gems + 1] = { x = e.x, y = e.y, worth = e.kind.worth, left = 3, dead = false }
                end
            end
        end
        for i = 1, #enemies do
            local e = enemies[i]
            e.x, e.y = e.x + e.vx * dt, e.y + e.vy * dt
            if e.flash > 0 then e.flash = e.flash - dt end
        end
        for i = 1, #bullets do
            local b = bullets[i]
            b.x, b.y, b.left = b.x + b.vx * dt, b.y + b.vy * dt, b.left - dt
            if b.left <= 0 then b.dead = true end
        end
        for i = 1, #gems do
            local g = gems[i]
            local dx, dy = player.x - g.x, player.y - g.y
            local d = sqrt(dx * dx + dy * dy)
            if d < 10 then
                player.xp, g.dead = player.xp + g.worth, true
            elseif d < MAGNET then
                g.x, g.y = g.x + dx / d * 200 * dt, g.y + dy / d * 200 * dt
            end
            g.left = g.left - dt
            if g.left <= 0 then g.dead = true end
        end
        sweep(enemies)
        sweep(bullets)
        sweep(gems)
    end
    return step,
        function() return { enemies = #enemies, bullets = #bullets, kills = kills, hits = hits, fired = fired } end
end
