-- The dungeon, with turns from a sorted query, each monster's plan in a component, and status effects that time out.
local SIGHT, LOG, TICK = 4, 100, 1 / 60
local DIRS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }
local function sign(x) return x > 0 and 1 or x < 0 and -1 or 0 end

return function(world, ecs, n)
    local W = math.floor(math.sqrt(n * 12))
    local Item = world:struct("Item", { name = "string", count = "i32" })
    local Tile = world:component("Tile", { x = "i32", y = "i32" })
    local Actor = world:component(
        "Actor",
        { name = "string", faction = "u8", speed = "i32", energy = "i32", hp = { "i32", default = 20 } }
    )
    -- A chase lasts `turns` more turns, and a step in any direction follows it.
    local Chase = world:component("Chase", { foe = "entity", turns = "i32" })
    local Inventory = world:component("Inventory", { items = ecs.list(Item) })
    local Viewer = world:component("Viewer", { visible = ecs.set "i32" })
    local Poisoned = world:component("Poisoned", { ticks = { "i32", default = 40 } })
    local Ready, Hasted, Stunned = world:tag "Ready", world:tag "Hasted", world:tag "Stunned"
    local map = world:resource("Map", { walls = ecs.list "bool", occupants = ecs.list "entity" })
    local log = world:resource("Log", { lines = ecs.list "string" })
    local stats = world:resource(
        "Stats",
        { born = "i32", turns = "i32", deaths = "i32", attacks = "i32", potions = "i32", seen = "i32" }
    )

    local function at(x, y) return y * W + x + 1 end
    for y = 0, W - 1 do
        for x = 0, W - 1 do
            map.walls:push(x < SIGHT or y < SIGHT or x >= W - SIGHT or y >= W - SIGHT or (x * 7 + y * 13) % 11 == 0)
            map.occupants:push()
        end
    end
    local function free(x, y) return not map.walls[at(x, y)] and not map.occupants[at(x, y)] end

    local function say(format, ...)
        log.lines:push(format:format(...))
        if #log.lines > LOG then log.lines:remove(1) end
    end

    local function clear_line(x0, y0, x1, y1)
        local steps = math.max(math.abs(x1 - x0), math.abs(y1 - y0))
        for i = 1, steps - 1 do
            local x, y = math.floor(x0 + (x1 - x0) * i / steps + 0.5), math.floor(y0 + (y1 - y0) * i / steps + 0.5)
            if map.walls[at(x, y)] then return false end
        end
        return true
    end
    local function find_foe(tile, actor)
        local x, y = tile.x, tile.y
        for dy = -2, 2 do
            for dx = -2, 2 do
                local other = map.occupants[at(x + dx, y + dy)]
                if other and world:get(other, Actor).faction ~= actor.faction and clear_line(x, y, x + dx, y + dy) then
                    return other
                end
            end
        end
    end
    local function walk(e, tile, dx, dy)
        local x, y = tile.x + dx, tile.y + dy
        if not free(x, y) then return end
        map.occupants[at(tile.x, tile.y)], map.occupants[at(x, y)] = nil, e
        tile.x, tile.y = x, y
    end
    local function afflict(e, Status, ticks)
        world:add(e, Status)
        world:remove_after(ticks * TICK, e, Status)
    end
    local function attack(actor, foe)
        local victim, damage, roll = world:get(foe, Actor), world:random(1, 4), world:random()
        victim.hp, stats.attacks = victim.hp - damage, stats.attacks + 1
        say("%s hits %s for %d", actor.name, victim.name, damage)
        if roll < 0.2 then
            world:set(foe, Poisoned)
        elseif roll < 0.3 then
            afflict(foe, Stunned, 10)
        end
    end
    local function quaff(e, actor)
        local items = world:get(e, Inventory).items
        for i, item in ipairs(items) do
            if item.name == "potion" then
                item.count = item.count - 1
                if item.count == 0 then items:remove(i) end
                actor.hp, stats.potions = actor.hp + 8, stats.potions + 1
                world:remove(e, Poisoned)
                afflict(e, Hasted, 30)
                say("%s quaffs a potion", actor.name)
                return true
            end
        end
    end

    local function spawn()
        local x, y
        repeat
            x, y = world:random(0, W - 1), world:random(0, W - 1)
        until free(x, y)
        local born = stats.born + 1
        local e = world:spawn {
            Tile = { x = x, y = y },
            Actor = {
                name = (born % 2 == 0 and "orc " or "elf ") .. born,
                faction = born % 2,
                speed = 6 + born % 9,
                energy = born % 100,
            },
            Chase = {},
            Inventory = { items = { { name = "dagger", count = 1 }, { name = "potion", count = 2 } } },
        }
        if born % 50 == 0 then world:add(e, Viewer) end
        stats.born, map.occupants[at(x, y)] = born, e
    end
    for _ = 1, n do
        spawn()
    end

    world:system {
        name = "energy",
        query = { Actor, ecs.optional(Hasted), without = { Stunned } },
        each = function(e, actor, hasted)
            actor.energy = actor.energy + (hasted and 2 or 1) * actor.speed
            if actor.energy >= 100 then world:add(e, Ready) end
        end,
    }

    world:system {
        name = "turns",
        query = { Tile, Actor, Chase, with = { Ready }, order = { { Actor, "energy", "descending" } } },
        each = function(e, tile, actor, chase)
            world:remove(e, Ready)
            actor.energy, stats.turns = actor.energy - 100, stats.turns + 1
            if not chase.foe then
                chase.foe, chase.turns = find_foe(tile, actor), 6
            end
            local there = chase.turns > 0 and world:get(chase.foe, Tile)
            if not there then
                chase.foe = nil
                return walk(e, tile, table.unpack(DIRS[world:random(4)]))
            end
            chase.turns = chase.turns - 1
            if actor.hp < 8 and quaff(e, actor) then return end
            local dx, dy = there.x - tile.x, there.y - tile.y
            if math.abs(dx) <= 1 and math.abs(dy) <= 1 then
                attack(actor, chase.foe)
            else
                walk(e, tile, sign(dx), sign(dy))
            end
        end,
    }

    world:system {
        name = "poison",
        query = { Actor, Poisoned },
        each = function(e, actor, poison)
            if poison.ticks % 10 == 0 then actor.hp = actor.hp - 1 end
            poison.ticks = poison.ticks - 1
            if poison.ticks == 0 then world:remove(e, Poisoned) end
        end,
    }

    world:system {
        name = "die",
        query = { ecs.readonly(Actor), ecs.readonly(Tile) },
        each = function(e, actor, tile)
            if actor.hp > 0 then return end
            say("%s dies", actor.name)
            stats.deaths, map.occupants[at(tile.x, tile.y)] = stats.deaths + 1, nil
            world:destroy(e)
            spawn()
        end,
    }

    world:system {
        name = "fov",
        query = { ecs.readonly(Tile), Viewer, changed = { Tile } },
        each = function(_, tile, viewer)
            viewer.visible = {}
            local x, y = tile.x, tile.y
            for dy = -SIGHT, SIGHT do
                for dx = -SIGHT, SIGHT do
                    if clear_line(x, y, x + dx, y + dy) then viewer.visible[at(x + dx, y + dy)] = true end
                end
            end
            stats.seen = stats.seen + #viewer.visible
        end,
    }

    return function()
        return {
            population = world:query { Actor }:count(),
            turns = stats.turns,
            attacks = stats.attacks,
            deaths = stats.deaths,
            potions = stats.potions,
            seen = stats.seen,
        }
    end
end
