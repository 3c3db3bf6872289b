-- The game that version1_game.save and version2_game.save were taken from, after `play`. Neither is made again.
-- They hold events that wait for two readers, timers, and the cursors of systems and of queries. saved_game.txt is what
-- the first release logged in the next four frames, sorted.
local game = {}

function game.declare(world)
    local log = {}
    local function note(text) log[#log + 1] = ("%d %s"):format(world:frame(), text) end
    world:component("Hp", { n = "i32" })
    world:component("Bag", { items = require("ecs").list "string", data = "any" })
    world:component("Sprite", { frame = "i32" })
    world:component("Cache", { n = "i32" }, { transient = true })
    world:tag "Burning"
    world:tag "Unqueried"
    world:event("Hit", { n = "i32" })
    world:resource("Score", { n = "i32" })

    local function sum_of(query)
        local sum = 0
        query:each(function(_, hp) sum = sum + hp.n end)
        return sum
    end
    local seldom, often = world:query { "Hp", changed = { "Hp" } }, world:query { "Hp", changed = { "Hp" } }
    local function system(name, spec)
        spec.name = name
        world:system(spec)
    end
    system("level", { phase = "startup", run = function() note "level" end })
    system("early", { on = "Hit", run = function(hit) note("early " .. hit.n) end })
    system("slow", { on = "Hit", every = 2.5, run = function(hit) note("slow " .. hit.n) end })
    system("tick", { every = 1.25, run = function(dt) note("tick " .. dt) end })
    system("born", { query = { "Hp", added = { "Hp" } }, each = function(e) note("born " .. e) end })
    system("hurt", { query = { "Hp", changed = { "Hp" } }, each = function(e, hp) note(e .. " has " .. hp.n) end })
    system("burn", { query = { "Hp", with = { "Burning" } }, each = function(_, hp) hp.n = hp.n - 1 end })
    system("warm", { query = { "Cache" }, each = function(_, cache) cache.n = cache.n + 1 end })
    system("attack", { run = function() world:send("Hit", { n = world:random(1000) }) end })
    system("audit", {
        run = function()
            note("often " .. sum_of(often))
            if world:frame() % 4 == 0 then note("seldom " .. sum_of(seldom)) end
        end,
    })
    system("draw", { phase = "render", every = 2, query = { "Sprite" }, each = function(e) note("draw " .. e) end })
    system("sound", { phase = "render", every = 4, on = "Hit", run = function(hit) note("sound " .. hit.n) end })
    return log
end

-- Ends between packs, with holes, waiting entities and changes that nothing has seen.
function game.play(world)
    local ids = {}
    for i = 1, 40 do
        ids[i] = world:spawn {
            Hp = { n = 100 + i },
            Burning = i % 13 == 0,
            Unqueried = i % 4 == 0,
            Sprite = i % 15 == 0 and { frame = i } or nil,
            Cache = i % 5 == 0 and {} or nil,
            Bag = i % 8 == 0 and { items = { "rope", "key" }, data = { gold = i } } or nil,
        }
    end
    world:set_parent(ids[2], ids[1])
    world:set_name(ids[1], "hero")
    for frame = 1, 6 do
        world:get(ids[frame], "Hp").n = frame
        world:step(0.5)
    end
    world:destroy(ids[7])
    world:add(ids[8], "Burning")
    world:remove(ids[13], "Burning")
    world:get(ids[9], "Hp").n = 9
    world:spawn { Hp = { n = 500 } }
    world:send("Hit", { n = -1 })
    world:resource("Score").n = 77
end

return game
