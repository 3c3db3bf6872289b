-- Plays a game up to the end of a leg, and prints its hash. Given a save, it plays only that leg: it starts from the
-- save, unless the leg is the first, and writes the save at the end.
--   relay.lua leg [save]
local ecs = require "ecs"

local LEG_FRAMES = 40
local leg, save = tonumber(arg[1]), arg[2]

local world = ecs.new_world { threads = 2 }
local Mood = world:enum("Mood", { "calm", "hungry" })
local Body = world:component("Body", { at = ecs.vec2, speed = ecs.vec2, age = "f64", seed = "u64" })
local Mind = world:component("Mind", {
    mood = Mood,
    name = "string",
    friend = "entity",
    trail = ecs.list "i16",
    stock = ecs.map("string", "i32"),
    notes = "any",
})
local Marked = world:tag "Marked"
local Met = world:event("Met", { gift = "i32" })
local tally = world:resource("Tally", { births = "i64" })

local function spawn(friend)
    tally.births = tally.births + 1
    return world:spawn {
        Body = { at = { x = world:random() * 100, y = world:random() * 100 }, seed = world:random(1 << 40) },
        Mind = {
            name = "é" .. tally.births,
            friend = friend,
            notes = { born = world:frame(), luck = { world:random() } },
        },
    }
end

world:system {
    name = "populate",
    phase = "startup",
    run = function()
        local previous
        for _ = 1, 1500 do
            previous = spawn(previous)
        end
    end,
}

world:system {
    name = "orbit",
    query = { Body },
    each = function(_, body, dt)
        local x, y = 50 - body.at.x, 50 - body.at.y
        local pull = 20 * dt / math.sqrt(x * x + y * y + 1)
        body.speed.x, body.speed.y = body.speed.x + x * pull, body.speed.y + y * pull
        body.at.x, body.at.y = body.at.x + body.speed.x * dt, body.at.y + body.speed.y * dt
        body.age, body.seed = body.age + dt, (body.seed * 6364136223846793005 + 1) >> 1
    end,
}

world:system {
    name = "think",
    query = { Body, Mind },
    each = function(e, body, mind)
        local roll = body.seed >> 20
        if roll % 97 == 0 then
            local friend = mind.friend
            world:destroy(e)
            world:set_parent(spawn(), world:alive(friend) and friend or nil)
        elseif roll % 11 == 0 then
            mind.trail:push(math.floor(body.at.x))
            mind.mood = #mind.trail % 2 == 0 and "calm" or "hungry"
            world:set(e, Marked, mind.mood == "hungry")
            if world:alive(mind.friend) then world:send(Met, { gift = roll % 5 }, mind.friend) end
        end
    end,
}

world:system {
    name = "receive",
    on = Met,
    query = { Mind },
    each = function(_, mind, met)
        local key = "gift" .. met.gift
        mind.stock[key] = (mind.stock[key] or 0) + 1
    end,
}

if save and leg > 1 then world:load(save) end
while world:frame() < leg * LEG_FRAMES do
    world:step(1 / 60)
end
assert(tally.births > 1500 and world:query({ Marked }):count() > 0)
if save then world:save(save) end
print(world:hash())
