-- Monsters act in order of initiative, each run by a coroutine. Status effects are components. Heroes have a field of view.
local SIGHT, LOG = 4, 100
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
    local Brain = world:component("Brain", { thread = { "any", transient = true } })
    local Inventory = world:component("Inventory", { items = ecs.list(Item) })
    local Viewer = world:component("Viewer", { visible = ecs.set("i32") })
    local Poisoned = world:component("Poisoned", { ticks = { "i32", default = 40 } })
    local Hasted = world:component("Hasted", { ticks = { "i32", default = 30 } })
    local Stunned = world:component("Stunned", { ticks = { "i32", default = 10 } })
    local Message = world:event("Message", { text = "string" })
    local log = world:resource("Log", { lines = ecs.list("string") })
    local stats =
        world:resource("Stats", { turns = "i32", deaths = "i32", attacks = "i32", potions = "i32", seen = "i32" })

    local walls, occupant = {}, {}
    local function at(x, y) return y * W + x + 1 end
    for y = 0, W - 1 do
        for x = 0, W - 1 do
            walls[at(x, y)] = x < SIGHT or y < SIGHT or x >= W - SIGHT or y >= W - SIGHT or (x * 7 + y * 13) % 11 == 0
        end
    end
    local function say(format, ...) world:send(Message, { text = format:format(...) }) end

    local function clear_line(x0, y0, x1, y1)
        local steps = math.max(math.abs(x1 - x0), math.abs(y1 - y0))
        for i = 1, steps - 1 do
            if
                walls[at(math.floor(x0 + (x1 - x0) * i / steps + 0.5), math.floor(y0 + (y1 - y0) * i / steps + 0.5))]
            then
                return false
            end
        end
        return true
    end
    local function find_foe(tile, actor)
        local x, y = tile.x, tile.y
        for dy = -2, 2 do
            for dx = -2, 2 do
                local other = occupant[at(x + dx, y + dy)]
                if other and world:get(other, Actor).faction ~= actor.faction and clear_line(x, y, x + dx, y + dy) then
                    return other
                end
            end
        end
    end
    local function walk(e, tile, dx, dy)
        local to = at(tile.x + dx, tile.y + dy)
        if walls[to] or occupant[to] then return end
        occupant[at(tile.x, tile.y)], occupant[to] = nil, e
        tile.x, tile.y = tile.x + dx, tile.y + dy
    end
    local function attack(actor, foe)
        local victim, damage, roll = world:get(foe, Actor), world:random(1, 4), world:random()
        victim.hp, stats.attacks = victim.hp - damage, stats.attacks + 1
        say("%s hits %s for %d", actor.name, victim.name, damage)
        if roll < 0.2 then
            world:set(foe, Poisoned)
        elseif roll < 0.3 then
            world:set(foe, Stunned)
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
                world:set(e, Hasted)
                say("%s quaffs a potion", actor.name)
                return true
            end
        end
    end

    local function behave(e)
        local tile, actor = world:get(e, Tile), world:get(e, Actor)
        while true do
            local foe = find_foe(tile, actor)
            for _ = 1, foe and 6 or 0 do
                local there = world:get(foe, Tile)
                if not there then break end
                local dx, dy = there.x - tile.x, there.y - tile.y
                if actor.hp < 8 and quaff(e, actor) then -- that was the turn
                elseif math.abs(dx) <= 1 and math.abs(dy) <= 1 then
                    attack(actor, foe)
                else
                    walk(e, tile, sign(dx), sign(dy))
                end
                coroutine.yield()
            end
            walk(e, tile, table.unpack(DIRS[world:random(4)]))
            coroutine.yield()
        end
    end

    local born = 0
    local function spawn()
        local x, y
        repeat
            x, y = world:random(0, W - 1), world:random(0, W - 1)
        until not walls[at(x, y)] and not occupant[at(x, y)]
        born = born + 1
        local e = world:spawn {
            Tile = { x = x, y = y },
            Actor = {
                name = (born % 2 == 0 and "orc " or "elf ") .. born,
                faction = born % 2,
                speed = 6 + born % 9,
                energy = born % 100,
            },
            Inventory = { items = { { name = "dagger", count = 1 }, { name = "potion", count = 2 } } },
            Brain = { thread = coroutine.create(behave) },
        }
        if born % 50 == 0 then world:add(e, Viewer) end
        occupant[at(x, y)] = e
    end
    for _ = 1, n do
        spawn()
    end
    world:observe(Tile, "remove", function(_, tile) occupant[at(tile.x, tile.y)] = nil end)

    world:system {
        name = "energy",
        query = { Actor, ecs.optional(Hasted), without = { Stunned } },
        each = function(_, actor, hasted) actor.energy = actor.energy + (hasted and 2 or 1) * actor.speed end,
    }

    local actors = world:query { Actor, Brain }
    world:system {
        name = "turns",
        run = function()
            local ready = {}
            for e, actor, brain in actors:iter() do
                if actor.energy >= 100 then
                    ready[#ready + 1] = { e = e, initiative = actor.energy, actor = actor, brain = brain }
                end
            end
            table.sort(
                ready,
                function(a, b) return a.initiative > b.initiative or a.initiative == b.initiative and a.e < b.e end
            )
            for _, turn in ipairs(ready) do
                turn.actor.energy, stats.turns = turn.actor.energy - 100, stats.turns + 1
                assert(coroutine.resume(turn.brain.thread, turn.e))
            end
        end,
    }

    world:system {
        name = "poison",
        query = { Actor, Poisoned },
        each = function(_, actor, poison)
            if poison.ticks % 10 == 0 then actor.hp = actor.hp - 1 end
        end,
    }
    for _, Status in ipairs { Poisoned, Hasted, Stunned } do
        world:system {
            name = "un" .. Status.name,
            query = { Status },
            each = function(e, status)
                status.ticks = status.ticks - 1
                if status.ticks <= 0 then world:remove(e, Status) end
            end,
        }
    end

    world:system {
        name = "die",
        query = { Actor },
        each = function(e, actor)
            if actor.hp > 0 then return end
            say("%s dies", actor.name)
            stats.deaths = stats.deaths + 1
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

    world:system {
        name = "log",
        on = Message,
        run = function(message)
            log.lines:push(message.text)
            if #log.lines > LOG then log.lines:remove(1) end
        end,
    }

    return function()
        return {
            population = actors:count(),
            turns = stats.turns,
            attacks = stats.attacks,
            deaths = stats.deaths,
            potions = stats.potions,
            seen = stats.seen,
        }
    end
end
