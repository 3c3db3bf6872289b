local SIGHT, LOG = 4, 100
local DIRS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }
local floor, abs, max, random = math.floor, math.abs, math.max, math.random
local function sign(x) return x > 0 and 1 or x < 0 and -1 or 0 end
return function(n)
    math.randomseed(1)
    local W = floor(math.sqrt(n * 12))
    local walls, occupant, actors, log = {}, {}, {}, {}
    local turns, deaths, attacks, potions, seen, born = 0, 0, 0, 0, 0, 0
    local function at(x, y) return y * W + x + 1 end
    for y = 0, W - 1 do
        for x = 0, W - 1 do
            walls[at(x, y)] = x < SIGHT or y < SIGHT or x >= W - SIGHT or y >= W - SIGHT or (x * 7 + y * 13) % 11 == 0
        end
    end
    local function say(format, ...)
        log[#log + 1] = format:format(...)
        if #log > LOG then table.remove(log, 1) end
    end
    local function clear_line(x0, y0, x1, y1)
        local steps = max(abs(x1 - x0), abs(y1 - y0))
        for i = 1, steps - 1 do
            if walls[at(floor(x0 + (x1 - x0) * i / steps + 0.5), floor(y0 + (y1 - y0) * i / steps + 0.5))] then
                return false
            end
        end
        return true
    end
    local function find_foe(a)
        local x, y = a.x, a.y
        for dy = -2, 2 do
            for dx = -2, 2 do
                local o = occupant[at(x + dx, y + dy)]
                if o and o.faction ~= a.faction and clear_line(x, y, x + dx, y + dy) then return o end
            end
        end
    end
    local function walk(a, dx, dy)
        local to = at(a.x + dx, a.y + dy)
        if walls[to] or occupant[to] then return end
        occupant[at(a.x, a.y)], occupant[to] = nil, a
        a.x, a.y, a.moved = a.x + dx, a.y + dy, true
    end
    local function attack(a, foe)
        local damage, roll = random(1, 4), random()
        foe.hp, attacks = foe.hp - damage, attacks + 1
        say("%s hits %s for %d", a.name, foe.name, damage)
        if roll < 0.2 then
            foe.poisoned = 40
        elseif roll < 0.3 then
            foe.stunned = 10
        end
    end
    local function quaff(a)
        for i, item in ipairs(a.items) do
            if item.name == "potion" then
                item.count = item.count - 1
                if item.count == 0 then table.remove(a.items, i) end
                a.hp, potions, a.poisoned, a.hasted = a.hp + 8, potions + 1, 0, 30
                say("%s quaffs a potion", a.name)
                return true
            end
        end
    end
    local function behave(a)
        while true do
            local foe = find_foe(a)
            for _ = 1, foe and 6 or 0 do
                if foe.dead then break end
                local dx, dy = foe.x - a.x, foe.y - a.y
                if a.hp < 8 and quaff(a) then
                elseif abs(dx) <= 1 and abs(dy) <= 1 then
                    attack(a, foe)
                else
                    walk(a, sign(dx), sign(dy))
                end
                coroutine.yield()
            end
            local d = DIRS[random(4)]
            walk(a, d[1], d[2])
            coroutine.yield()
        end
    end
    local function spawn()
        local x, y
        repeat
            x, y = random(0, W - 1), random(0, W - 1)
        until not walls[at(x, y)] and not occupant[at(x, y)]
        born = born + 1
        local a = {
            id = born,
            x = x,
            y = y,
            name = (born % 2 == 0 and "orc " or "elf ") .. born,
            faction = born % 2,
            speed = 6 + born % 9,
            energy = born % 100,
            hp = 20,
            items = { { name = "dagger", count = 1 }, { name = "potion", count = 2 } },
            thread = coroutine.create(behave),
            poisoned = 0,
            hasted = 0,
            stunned = 0,
            visible = born % 50 == 0 and {},
            moved = true,
            dead = false,
        }
        occupant[at(x, y)] = a
        return a
    end
    for i = 1, n do
        actors[i] = spawn()
    end
    local function first(a, b) return a.energy > b.energy or a.energy == b.energy and a.id < b.id end
    local function step()
        local ready = {}
        for i = 1, n do
            local a = actors[i]
            if a.stunned == 0 then a.energy = a.energy + (a.hasted > 0 and 2 or 1) * a.speed end
            if a.energy >= 100 then ready[#ready + 1] = a end
        end
        table.sort(ready, first)
        for _, a in ipairs(ready) do
            a.energy, turns = a.energy - 100, turns + 1
            assert(coroutine.resume(a.thread, a))
        end
        for i = 1, n do
            local a = actors[i]
            if a.poisoned > 0 then
                if a.poisoned % 10 == 0 then a.hp = a.hp - 1 end
                a.poisoned = a.poisoned - 1
            end
            if a.hasted > 0 then a.hasted = a.hasted - 1 end
            if a.stunned > 0 then a.stunned = a.stunned - 1 end
            if a.hp <= 0 then
                say("%s dies", a.name)
                deaths, a.dead, occupant[at(a.x, a.y)] = deaths + 1, true, nil
                a = spawn()
                actors[i] = a
            end
            if a.visible and a.moved then
                local visible, x, y = {}, a.x, a.y
                for dy = -SIGHT, SIGHT do
                    for dx = -SIGHT, SIGHT do
                        if clear_line(x, y, x + dx, y + dy) then
                            visible[at(x + dx, y + dy)], seen = true, seen + 1
                        end
                    end
                end
                a.visible, a.moved = visible, false
            end
        end
    end
    return step,
        function()
            return {
                population = #actors,
                turns = turns,
                attacks = attacks,
                deaths = deaths,
                potions = potions,
                seen = seen,
            }
        end
end
