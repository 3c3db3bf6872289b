-- Bullet hell: emitters fire rings, spirals, fans and sprays at four weaving ships, and each frame ends in a draw list.
local floor, sin, cos, min = math.floor, math.sin, math.cos, math.min
local atan2 = math.atan2 or math.atan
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

return function(n)
    local seed = 20240611
    local function random()
        seed = seed * 48271 % 2147483647
        return seed / 2147483647
    end

    -- Slots past `live` hold dead bullets, which are used again. So are the draw commands past `draws`.
    local bullets, live, draw_list, draws, fired = {}, 0, {}, 0, 0

    local function add(x, y, vx, vy, left, art, harmful)
        live = live + 1
        local b = bullets[live]
        if not b then
            b = {}
            bullets[live] = b
        end
        b.x, b.y, b.vx, b.vy, b.left, b.art, b.harmful = x, y, vx, vy, left, art, harmful
        b.curve, b.boost, b.grazed = false, false, false
        return b
    end

    local function kill(i)
        bullets[i], bullets[live] = bullets[live], bullets[i]
        live = live - 1
    end

    local function fire(from, angle, speed, art)
        fired = fired + 1
        return add(from.x, from.y, cos(angle) * speed, sin(angle) * speed, 0.04 + random() * 0.07, art, true)
    end

    local patterns = {
        {
            period = 4,
            fire = function(e)
                for i = 1, 32 do
                    fire(e, e.angle + i * TAU / 32, 260, SPRITES.orb).boost = 4
                end
                e.angle = e.angle + 0.1
            end,
        },
        {
            period = 1,
            fire = function(e)
                for i = 1, 8 do
                    fire(e, e.angle + i * TAU / 8, 380, SPRITES.rice).curve = 5
                end
                e.angle = e.angle + 0.23
            end,
        },
        {
            period = 2,
            fire = function(e)
                local aim = atan2(e.prey.y - e.y, e.prey.x - e.x)
                for i = 1, 16 do
                    fire(e, aim + (i - 8.5) * 0.12, 520, SPRITES.knife)
                end
            end,
        },
        {
            period = 1,
            fire = function(e)
                for _ = 1, 8 do
                    fire(e, random() * TAU, 250 + random() * 250, SPRITES.star)
                end
            end,
        },
    }

    local ships, emitters = {}, {}
    for i = 1, 4 do
        ships[i] = { x = 0, y = 0, phase = i * 1.7, grazes = 0, hits = 0 }
    end
    for i = 1, floor(n / 32) do
        emitters[i] = {
            x = i * 0.7548777 % 1 * W,
            y = i * 0.5698403 % 1 * H,
            pattern = patterns[i % 4 + 1],
            timer = floor(i / 4) % 4,
            angle = random() * TAU,
            prey = ships[floor(i / 4) % 4 + 1],
        }
    end

    local function draw(art, x, y, alpha)
        draws = draws + 1
        local command = draw_list[draws]
        if not command then
            command = {}
            draw_list[draws] = command
        end
        command.sprite, command.x, command.y, command.size, command.alpha = art.id, x, y, art.size, alpha
    end

    local function step()
        local dt = 1 / 60
        for _, ship in ipairs(ships) do
            ship.phase = ship.phase + dt
            ship.x, ship.y = W * (0.5 + 0.4 * sin(ship.phase * 1.3)), H * (0.5 + 0.4 * cos(ship.phase * 0.9))
        end

        for i = 1, #emitters do
            local e = emitters[i]
            e.timer = e.timer - 1
            if e.timer <= 0 then
                e.timer = e.pattern.period
                e.pattern.fire(e)
            end
        end

        for i = live, 1, -1 do
            local b = bullets[i]
            local vx, vy = b.vx, b.vy
            if b.curve then
                local c, s = cos(b.curve * dt), sin(b.curve * dt)
                vx, vy = vx * c - vy * s, vx * s + vy * c
                b.vx, b.vy = vx, vy
            end
            if b.boost then
                local gain = 1 + b.boost * dt
                vx, vy = vx * gain, vy * gain
                b.vx, b.vy = vx, vy
            end
            local x, y, left = b.x + vx * dt, b.y + vy * dt, b.left - dt
            b.x, b.y, b.left = x, y, left
            if left <= 0 or x < 0 or x > W or y < 0 or y > H then
                kill(i)
            elseif b.harmful then
                for k = 1, #ships do
                    local ship = ships[k]
                    local dx, dy = x - ship.x, y - ship.y
                    local d2 = dx * dx + dy * dy
                    if d2 < HIT * HIT then
                        ship.hits = ship.hits + 1
                        kill(i)
                        for _ = 1, 2 do
                            add(x, y, random() * 200 - 100, random() * 200 - 100, 0.09, SPRITES.spark, false)
                        end
                        break
                    elseif d2 < GRAZE * GRAZE and not b.grazed then
                        b.grazed, ship.grazes = true, ship.grazes + 1
                    end
                end
            end
        end

        draws = 0
        for _, ship in ipairs(ships) do
            draw(SPRITES.ship, ship.x, ship.y, 1)
        end
        for i = 1, live do
            local b = bullets[i]
            draw(b.art, b.x, b.y, min(1, b.left * 20))
        end
    end

    local function summary()
        local grazes, hits, ink = 0, 0, 0
        for _, ship in ipairs(ships) do
            grazes, hits = grazes + ship.grazes, hits + ship.hits
        end
        for i = 1, draws do
            ink = ink + draw_list[i].size * draw_list[i].alpha
        end
        return { fired = fired, draws = draws, ink = ink, grazes = grazes, hits = hits }
    end

    return step, summary
end
